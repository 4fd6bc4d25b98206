// The processes that run, and the stores that they are given.
#pragma once

#include <deque>
#include <optional>

#include "tests/run_simulation/process.hpp"

namespace ebb::simulation::runs {

class Fleet {
 public:
  Fleet(const std::shared_ptr<Stage>& stage, const Weather& weather, World& world, Product& product);

  Release& release() const { return *release_; }
  std::optional<std::int64_t> max_live_runs() const { return max_live_runs_; }
  /// Null if the one that is picked does not serve.
  Process* any_process();
  /// All serve, and are of the release that was deployed last.
  bool is_steady() const;

  /// From now on look_after() replaces the processes of other releases, one by one.
  void deploy(Release& release);
  /// Restarts the dead, and takes a deploy further.
  void look_after();
  void kill_all();

  /// For a while it answers no process, and the other does.
  void take_down_a_store();
  void delete_journal();
  void restore_journal();
  void replace_ledger();

 private:
  Process& start_process(Release& release);
  void add_journal();
  void add_ledger();
  void rebind();

  std::shared_ptr<Stage> stage_;
  const Weather& weather_;
  World& world_;
  Release* release_;
  std::optional<std::int64_t> max_live_runs_;
  std::deque<SharedJournal> journals_;
  std::deque<SharedStore> ledgers_;
  std::deque<Process> processes_;
  std::vector<Process*> running_;
  /// Each journal's ledger, from the first time that a process served with it.
  std::map<const SharedJournal*, const SharedStore*> bindings_;
};

}  // namespace ebb::simulation::runs

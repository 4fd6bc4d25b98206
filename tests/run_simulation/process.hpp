// The real runner, steward, ledger and worker of one release on one machine.
#pragma once

#include <map>
#include <optional>

#include "modules/durable-local/runner.hpp"
#include "modules/durable-local/steward.hpp"
#include "tests/run_simulation/driver.hpp"

namespace ebb::simulation::runs {

class Process final : private engine::Versions, private ledger::JournalPort {
 public:
  /// It starts by itself, on the stores that the world has now.
  Process(Stage& stage, const Weather& weather, World& world, Release& release,
          std::optional<std::int64_t> max_live_runs, std::string name);

  Machine& machine() const { return *machine_; }
  Release& release() const { return release_; }
  engine::Store& store() { return store_; }
  ledger::Core& core() { return driver_; }
  bool is_serving() const {
    return has_started_ && !stopping_.token().is_cancelled() && !machine_->is_dead();
  }
  bool was_refused_its_ledger() const { return was_refused_its_ledger_; }

  /// As a call of the workflow does. Nothing happens if the id is taken.
  void start_run(const std::string& id);
  /// As one of Local.Cancel does.
  bool cancel_run(const std::string& id);
  /// As SIGTERM does: runs stop at their next step, and a little later the process ends.
  void shut_down();

 private:
  void start();
  void resume_runs();
  void execute(engine::ClaimedRun run);

  const engine::TodaysVersion& today() override { return release_.versions().today(); }
  const engine::Version& kept(const std::string& id) override;

  // The lease's calls to the journal, which it watches.
  std::string identity() const override { return store_.identity(); }
  std::string name() const override { return store_.name(); }
  void join(const std::string& owner, Millis lease) override { store_.join(owner, lease); }
  bool renew(const std::string& owner, Millis lease) override;
  void leave(const std::string& owner) override { store_.leave(owner); }
  ledger::FoundRuns runs_of(const std::vector<std::string>& trees) override { return store_.runs_of(trees); }

  Stage& stage_;
  Release& release_;
  std::shared_ptr<Machine> machine_;
  CancellationSource stopping_;
  FaultyDatabase database_;
  engine::Store store_;
  Driver driver_;
  engine::Runner runner_;
  engine::Steward steward_;
  std::map<std::string, engine::Version> kept_;
  bool has_started_ = false;
  bool was_refused_its_ledger_ = false;
};

}  // namespace ebb::simulation::runs

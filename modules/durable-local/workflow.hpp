// Local.Workflow: admits runs, and executes them off the caller's path.
#pragma once

#include <atomic>
#include <functional>
#include <mutex>

#include "ledger/owner/core.hpp"
#include "modules/durable-local/store.hpp"

namespace ebb::modules::durable_local {

/// A run that has not been admitted yet.
struct Draft {
  RunRecord run;
  /// The run that starts this one is being replayed, and may have admitted it already.
  bool is_replayed = false;

  bool was_admitted_as(const RunRecord& existing) const {
    return is_replayed && existing.workflow == run.workflow && existing.created_at == run.created_at;
  }
};

class Workflow final : public Controller {
 public:
  explicit Workflow(ResourceContext& ctx);
  Chain init(ResourceContext& ctx) override;
  Value invoke(ResourceContext& ctx, const Value& inputs) override;

  Store& store() const { return store_; }
  /// `Module.name`, which is all that ties a stored run to it.
  const std::string& name() const { return name_; }
  /// An absent `id` stands for a new one.
  Draft draft(const Formula& id, const Value& call, Value inputs);
  /// Executes a claimed run in the background, or leaves it to a resumer if it cannot. Either way `done` is
  /// called in the end.
  void start(RunRecord run, bool is_new, const std::function<void()>& done = {});

 private:
  Value attach(const Draft& wanted);
  void execute(const RunRecord& run, bool is_new);
  ledger::Core* ledger();

  ResourceContext& ctx_;
  Store& store_;
  std::string name_;
  Formula run_id_;
  Formula inputs_;
  StepList steps_;
  bool rejects_conflicts_;
  std::atomic<std::size_t> executing_ = 0;
  std::once_flag ledger_found_;
  ledger::Core* ledger_ = nullptr;
};

void add_resumer(Registry& registry);
void add_operations(Registry& registry);

}  // namespace ebb::modules::durable_local

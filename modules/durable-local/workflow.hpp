// Local.Workflow: admits runs, and executes them off the caller's path.
#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <optional>

#include "kernel/keyed.hpp"
#include "modules/durable-local/deploys/manifest_versions.hpp"
#include "modules/durable-local/journal_resource.hpp"
#include "modules/durable-local/runner.hpp"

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

class Workflow final : public Controller, public kernel::KeyedController {
 public:
  explicit Workflow(ResourceContext& ctx);
  Chain init(ResourceContext& ctx) override;
  Value invoke(ResourceContext& ctx, const Value& inputs) override;
  Value invoke_with_key(ResourceContext& ctx, const kernel::HandedKey& key, const Value& inputs) override;
  /// A run on its own steps may be calling any resource, and not only those that today's steps depend on.
  int teardown_priority() const override { return -1; }

  JournalResource& journal() const { return journal_; }
  Store& store() const { return journal_.store(); }
  /// The first call makes the journal ready for it.
  Runner& runner();
  /// An absent `id` stands for a new one.
  Draft draft(const Formula& id, const Value& call, Value inputs);
  /// Executes a claimed run in the background, or leaves it to a resumer if it cannot. Either way `done` is
  /// called in the end.
  void start(ClaimedRun run, const std::function<void()>& done = {});

 private:
  /// The answer to its caller. Nothing if the id is taken.
  std::optional<Map> admit(const RunRecord& wanted);
  Value attach(const Draft& wanted);
  Value answer_repeat(const RunRecord& wanted);
  void execute(const ClaimedRun& run);

  ResourceContext& ctx_;
  JournalResource& journal_;
  /// Its `workflow` is `Module.name`, which is all that ties a stored run to this.
  Lane lane_;
  Formula run_id_;
  Formula inputs_;
  ManifestVersions versions_;
  bool rejects_conflicts_;
  std::once_flag runner_made_;
  std::optional<Runner> runner_;
  std::atomic<std::size_t> executing_ = 0;
};

void add_resumer(Registry& registry);
void add_operations(Registry& registry);

}  // namespace ebb::modules::durable_local

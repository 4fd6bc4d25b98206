#include "modules/durable-local/workflow.hpp"

#include <fmt/core.h>

#include "kernel/host.hpp"
#include "kernel/instance.hpp"
#include "ledger/tree/ids.hpp"
#include "modules/durable-local/keeper.hpp"
#include "modules/durable-local/operator/steering.hpp"
#include "modules/durable/times.hpp"
#include "value/random.hpp"
#include "value/text.hpp"

namespace ebb::modules::durable_local {
namespace {

constexpr std::size_t kMostExecuting = 10'000;

// Time first, so that new runs are neighbours in the journal's indexes.
std::string new_run_id(kernel::WallTime now) {
  return fmt::format("{:012x}-{}", durable::epoch_millis(now), encode_hex(random_bytes(10)));
}

// A repeat finds its run by this, so it may never change.
std::string run_id_for_key(std::string_view workflow, std::string_view key) {
  return "key-" + ledger::digest_text(fmt::format("{}:{}:{}", workflow.size(), workflow, key));
}

Map answer_about(const RunRecord& run, std::string_view how) {
  Map answer{{"runId", run.id}, {how, true}, {"status", run.visible_status()}};
  if (!run.effects.is_null()) answer.set("effects", run.effects);
  return answer;
}

Lane read_lane(ResourceContext& ctx) {
  Lane lane{fmt::format("{}.{}", kernel::declaration_of(ctx).module->name, ctx.name())};
  if (const Config limit = ctx.config()["maxLiveRuns"]; !limit.value().is_null())
    lane.max_live_runs = limit.integer();
  return lane;
}

}  // namespace

Workflow::Workflow(ResourceContext& ctx)
    : ctx_{ctx},
      journal_{ctx.config()["journal"].ref().as<JournalResource>()},
      lane_{read_lane(ctx)},
      run_id_{ctx.config()["runId"].formula({"inputs"})},
      inputs_{ctx.config()["inputs"].formula({"inputs"})},
      versions_{ctx, journal_.store()},
      rejects_conflicts_{ctx.config()["onConflict"].text() == "reject"} {}

Chain Workflow::init(ResourceContext& ctx) {
  // A cancelled run is wound up without waiting for a resumer.
  const auto wind_up = [this](const std::string& id) {
    if (kernel::Host::of(ctx_).options().as_operator) return;
    ctx_.run_detached([this, id] {
      if (const std::optional<ClaimedRun> run = runner().claim(id)) execute(*run);
    });
  };
  // Only once no run is executing them.
  const auto close_versions = [this, &ctx] {
    kernel::Instance& workflow = kernel::Instance::of(ctx);
    workflow.drain();
    if (!workflow.is_in_use()) return versions_.close();
    workflow.linger([this, &workflow] {
      workflow.wait_for_detached();
      versions_.close();
    });
  };
  return ctx.effect("revive old steps", [close_versions] { return Done{close_versions}; })
      .effect("be one of the journal's",
              [this] { return Done{journal_.add_workflow(lane_.workflow, versions_)}; })
      .effect("hear of cancellations",
              [this, wind_up] { return Done{store().signals().cancelled.listen(lane_.workflow, wind_up)}; });
}

Runner& Workflow::runner() {
  const Site& site = journal_.site();
  std::call_once(runner_made_, [&] {
    runner_.emplace(Site{site.store, site.lease, site.ledger, ctx_.log()}, lane_, versions_);
  });
  return *runner_;
}

// A run that starts another records which, and so finds the same one again on replay.
Draft Workflow::draft(const Formula& id, const Value& call, Value inputs) {
  const auto given_id = [&] { return require_id(id(call), "ERR_DURABLE_RUN_ID_INVALID", "a run's id"); };
  const auto [identity, is_replayed] = kernel::pin_durably("run", [&] {
    const kernel::WallTime now = kernel::wall_clock();
    return Map{{"id", id ? given_id() : new_run_id(now)}, {"createdAt", durable::epoch_millis(now)}};
  });
  // In a collapsed region, a replay may bring another call to the same place.
  const kernel::JournalPlace* place = kernel::JournalPlace::current();
  std::string run_id = id && place && place->collapsed ? given_id() : to_text(identity["id"]);
  RunRecord run =
      runner().draft(std::move(run_id), durable::from_epoch_millis(identity["createdAt"]), std::move(inputs));
  if (const auto* starter = place ? dynamic_cast<const Execution*>(&place->journal) : nullptr)
    run.started_by = starter->run().id;
  return {std::move(run), is_replayed};
}

Value Workflow::invoke(ResourceContext&, const Value& inputs) {
  const Draft wanted = draft(run_id_, inputs, inputs_ ? inputs_(inputs) : inputs);
  std::optional<Map> answer = admit(wanted.run);
  return answer ? *std::move(answer) : attach(wanted);
}

Value Workflow::invoke_with_key(ResourceContext&, const kernel::HandedKey& key, const Value& inputs) {
  const RunRecord wanted = runner().draft(run_id_for_key(lane_.workflow, key.key), kernel::wall_clock(),
                                          inputs_ ? inputs_(inputs) : inputs);
  if (key.instead_of_running && !store().runs().find(wanted.id)) throw Error{*key.instead_of_running};
  std::optional<Map> answer = admit(wanted);
  return answer ? *std::move(answer) : answer_repeat(wanted);
}

std::optional<Map> Workflow::admit(const RunRecord& wanted) {
  if (executing_ >= kMostExecuting) {
    throw Error{"EFFECT_OVERLOADED",
                fmt::format("{} runs of {} are executing; try again later", kMostExecuting, lane_.workflow)};
  }
  auto [is_admitted, claimed] = runner().admit(wanted);
  if (!is_admitted) return std::nullopt;
  InvokeContext::current().mark_applied();
  Map answer = answer_about(claimed ? claimed->record : wanted, "started");
  if (claimed) start(*std::move(claimed));
  return answer;
}

Value Workflow::attach(const Draft& wanted) {
  const RunRecord existing = require_run(store(), wanted.run.id);
  const bool is_own = wanted.was_admitted_as(existing);
  if (is_own && existing.has_ended()) return answer_about(wanted.run, "started");
  if ((rejects_conflicts_ && !is_own) || existing.workflow != lane_.workflow) {
    throw Error{"ERR_DURABLE_RUN_EXISTS",
                fmt::format("run '{}' of {} already exists, and is {}", existing.id, existing.workflow,
                            existing.visible_status()),
                {.data = Map{{"run", existing.id}, {"status", existing.visible_status()}}}};
  }
  if (existing.inputs != wanted.run.inputs) {
    ctx_.log().warn(
        fmt::format("run '{}' was started again with other inputs; it keeps its first", existing.id),
        {{"run", existing.id}});
  }
  if (existing.status == status::kFailed) throw restore_error(existing.state["error"]);
  if (std::optional<ClaimedRun> claimed = existing.is_live() ? runner().claim(existing.id) : std::nullopt) {
    Map answer = answer_about(claimed->record, existing.has_ended() ? "attached" : "started");
    start(*std::move(claimed));
    return answer;
  }
  Map answer = answer_about(existing, is_own ? "started" : "attached");
  if (existing.status == status::kCompleted) answer.set("result", existing.state["result"]);
  return answer;
}

// The first call answered before the run had done anything, so how it has fared since is left out.
Value Workflow::answer_repeat(const RunRecord& wanted) {
  const RunRecord existing = require_run(store(), wanted.id);
  if (existing.inputs != wanted.inputs) {
    throw Error{"EFFECT_KEY_MISMATCH",
                fmt::format("run '{}' has this key, and was given other inputs", existing.id),
                {.data = Map{{"run", existing.id}}}};
  }
  std::optional<ClaimedRun> claimed = existing.is_live() ? runner().claim(existing.id) : std::nullopt;
  Map answer = answer_about(existing, "started");
  answer.set("status", !claimed && existing.status == status::kQueued ? status::kQueued : status::kRunning);
  if (claimed) start(*std::move(claimed));
  return answer;
}

void Workflow::start(ClaimedRun run, const std::function<void()>& done) {
  const auto claimed = std::make_shared<const ClaimedRun>(std::move(run));
  Dispose release_hold;
  try {
    release_hold = ctx_.effect("keep the application up for a run",
                               [this] { return Done{kernel::Host::of(ctx_).hold_for_work()}; })
                       .perform()
                       .dispose;
    const Trace trace = claimed->is_new ? InvokeContext::current().trace() : Trace{};
    ctx_.run_detached([this, claimed, trace, release_hold, done] {
      const InvokeContext& detached = InvokeContext::current();
      const ContextScope traced{trace ? detached.with_trace(trace) : detached};
      execute(*claimed);
      release_hold();
      if (done) done();
    });
  } catch (const Error& error) {
    // The run is on record, so this is no failure of whoever started it.
    ctx_.log().warn("a durable run is left to be resumed", error, {{"run", claimed->record.id}});
    runner().release(*claimed);
    release_hold();
    if (done) done();
  }
}

void Workflow::execute(const ClaimedRun& run) {
  ++executing_;
  runner().execute(run);
  --executing_;
}

void install(kernel::Modules& modules) {
  modules.add_controller<Workflow>("durable-local/Workflow");
  modules.add_controller<Keeper>("durable-local/Keeper");
  add_resumer(modules);
  add_operations(modules);
}

}  // namespace ebb::modules::durable_local

#include "modules/durable-local/workflow.hpp"

#include <fmt/core.h>

#include "kernel/host.hpp"
#include "modules/durable-local/execution.hpp"
#include "modules/durable/times.hpp"
#include "modules/effect/ledger_resource.hpp"
#include "value/random.hpp"
#include "value/text.hpp"

namespace ebb::modules::durable_local {
namespace {

constexpr std::size_t kMostExecuting = 10'000;
constexpr std::string_view kLeftToBeResumed = "a durable run is left to be resumed when its claim lapses";

// Time first, so that new runs are neighbours in the journal's indexes.
std::string new_run_id(kernel::WallTime now) {
  return fmt::format("{:012x}-{}", durable::epoch_millis(now), encode_hex(random_bytes(10)));
}

Map answer_about(const RunRecord& run, std::string_view how) {
  Map answer{{"runId", run.id}, {how, true}, {"status", run.status}};
  if (!run.effects.is_null()) answer.set("effects", run.effects);
  return answer;
}

}  // namespace

Workflow::Workflow(ResourceContext& ctx)
    : ctx_{ctx},
      store_{ctx.config()["journal"].ref().as<Store>()},
      name_{fmt::format("{}.{}", kernel::declaration_of(ctx).module->name, ctx.name())},
      run_id_{ctx.config()["runId"].formula({"inputs"})},
      inputs_{ctx.config()["inputs"].formula({"inputs"})},
      steps_{ctx.config()["steps"].steps({"inputs", "boundary"})},
      rejects_conflicts_{ctx.config()["onConflict"].text() == "reject"} {}

Chain Workflow::init(ResourceContext& ctx) {
  // The boundaries that a cancelled run left open are undone without waiting for a resumer.
  const auto wind_up = [this](const std::string& id) {
    ctx_.run_detached([this, id] {
      if (const std::optional<RunRecord> run = store_.claim(id)) execute(*run, false);
    });
  };
  return ctx.effect("hear of cancellations",
                    [this, wind_up] { return Done{store_.signals().cancelled.listen(name_, wind_up)}; });
}

// Not in the constructor: a library's workflow is created before the application's own imports are.
ledger::Core* Workflow::ledger() {
  std::call_once(ledger_found_, [this] {
    const Ref resource = kernel::Host::of(ctx_).builtin_resource("effect", "ledger");
    if (resource) ledger_ = &resource.as<effect::LedgerResource>().core();
  });
  return ledger_;
}

// A run that starts another records which, and so finds the same one again on replay.
Draft Workflow::draft(const Formula& id, const Value& call, Value inputs) {
  const auto given_id = [&] { return require_id(id(call), "ERR_DURABLE_RUN_ID_INVALID", "a run's id"); };
  const auto [identity, is_replayed] = kernel::pin_durably("run", [&] {
    const kernel::WallTime now = kernel::wall_clock();
    return Map{{"id", id ? given_id() : new_run_id(now)}, {"createdAt", durable::epoch_millis(now)}};
  });
  RunRecord run{.id = to_text(identity["id"]),
                .workflow = name_,
                .status = std::string{status::kRunning},
                .created_at = durable::from_epoch_millis(identity["createdAt"]),
                .inputs = std::move(inputs)};
  // In a collapsed region, a replay may bring another call to the same place.
  const kernel::JournalPlace* place = kernel::JournalPlace::current();
  if (id && place && place->collapsed) run.id = given_id();
  if (const ledger::Core* core = ledger())
    run.effects = to_value(ledger::DurableRun::ref(*core, ledger_identity(run)));
  return {std::move(run), is_replayed};
}

Value Workflow::invoke(ResourceContext&, const Value& inputs) {
  if (executing_ >= kMostExecuting) {
    throw Error{"EFFECT_OVERLOADED",
                fmt::format("{} runs of {} are executing; try again later", kMostExecuting, name_)};
  }
  Draft wanted = draft(run_id_, inputs, inputs_ ? inputs_(inputs) : inputs);
  wanted.run.holder = uuid_v4();
  if (!store_.admit(wanted.run)) return attach(wanted);
  InvokeContext::current().mark_applied();
  Map answer = answer_about(wanted.run, "started");
  start(std::move(wanted.run), true);
  return answer;
}

Value Workflow::attach(const Draft& wanted) {
  const RunRecord existing = store_.find(wanted.run.id).value();
  const bool is_own = wanted.was_admitted_as(existing);
  if (is_own && existing.has_ended()) return answer_about(wanted.run, "started");
  if ((rejects_conflicts_ && !is_own) || existing.workflow != name_) {
    throw Error{"ERR_DURABLE_RUN_EXISTS",
                fmt::format("run '{}' of {} already exists, and is {}", existing.id, existing.workflow,
                            existing.status),
                {.data = Map{{"run", existing.id}, {"status", existing.status}}}};
  }
  if (existing.inputs != wanted.run.inputs) {
    ctx_.log().warn(
        fmt::format("run '{}' was started again with other inputs; it keeps its first", existing.id),
        {{"run", existing.id}});
  }
  if (existing.status == status::kFailed) throw restore_error(existing.state["error"]);
  if (std::optional<RunRecord> claimed = existing.has_ended() ? std::nullopt : store_.claim(existing.id)) {
    Map answer = answer_about(*claimed, "started");
    start(*std::move(claimed), false);
    return answer;
  }
  Map answer = answer_about(existing, is_own ? "started" : "attached");
  if (existing.status == status::kCompleted) answer.set("result", existing.state["result"]);
  return answer;
}

void Workflow::start(RunRecord run, bool is_new, const std::function<void()>& done) {
  const auto claimed = std::make_shared<const RunRecord>(std::move(run));
  Dispose release_hold;
  try {
    release_hold =
        ctx_.effect("keep the application up for a run", [this] { return Done{ctx_.acquire_hold()}; })
            .perform()
            .dispose;
    const Trace trace = is_new ? InvokeContext::current().trace() : Trace{};
    ctx_.run_detached([this, claimed, is_new, trace, release_hold, done] {
      const InvokeContext& detached = InvokeContext::current();
      const ContextScope traced{trace ? detached.with_trace(trace.child()) : detached};
      execute(*claimed, is_new);
      release_hold();
      if (done) done();
    });
  } catch (const Error& error) {
    // The run is on record, so this is no failure of whoever started it.
    ctx_.log().warn(kLeftToBeResumed, error, {{"run", claimed->id}});
    store_.release(*claimed);
    release_hold();
    if (done) done();
  }
}

void Workflow::execute(const RunRecord& run, bool is_new) {
  ++executing_;
  try {
    Execution{store_, run, ledger(), ctx_.log()}.execute(is_new, [&] {
      return ctx_.with_zone("steps", [&](const InvokeContext&, const ZoneEntry&) {
        return Map{{"steps", steps_(run.inputs, Value{Map{{"ref", run.effects}}})}};
      });
    });
  } catch (...) {
    ctx_.log().warn(kLeftToBeResumed, Error::from(std::current_exception()), {{"run", run.id}});
  }
  store_.release(run);
  --executing_;
}

void install(kernel::Modules& modules) {
  modules.add_controller<Workflow>("durable-local/Workflow");
  add_resumer(modules);
  add_operations(modules);
}

}  // namespace ebb::modules::durable_local

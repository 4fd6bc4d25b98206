#include "modules/durable-local/workflow.hpp"

#include <fmt/core.h>

#include "kernel/host.hpp"
#include "modules/durable-local/stretch.hpp"
#include "modules/effect/ledger_resource.hpp"
#include "value/random.hpp"
#include "value/text.hpp"

namespace ebb::modules::durable_local {
namespace {

constexpr std::size_t kMostExecuting = 10'000;

// Time first, so that new runs are neighbours in the journal's indexes. A run that starts another records
// the id, and so finds the same run again on replay.
std::string new_run_id() {
  const auto make = [] {
    return fmt::format("{:012x}-{}", kernel::wall_clock().time_since_epoch().count(),
                       encode_hex(random_bytes(10)));
  };
  kernel::JournalPlace* place = kernel::JournalPlace::current();
  if (!place) return make();
  const Value id = place->pin("runId", make);
  place->journal.flush();
  return to_text(id);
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

RunRecord Workflow::draft(const Formula& id, const Value& call, Value inputs) {
  RunRecord run{.id = id ? require_id(id(call), "ERR_DURABLE_RUN_ID_INVALID", "a run's id") : new_run_id(),
                .workflow = name_,
                .status = std::string{status::kRunning},
                .created_at = kernel::wall_clock(),
                .inputs = std::move(inputs)};
  if (const ledger::Core* core = ledger())
    run.effects = to_value(ledger::DurableRun::ref(*core, ledger_identity(run)));
  return run;
}

Value Workflow::invoke(ResourceContext&, const Value& inputs) {
  if (executing_ >= kMostExecuting) {
    throw Error{"EFFECT_OVERLOADED",
                fmt::format("{} runs of {} are executing; try again later", kMostExecuting, name_)};
  }
  RunRecord run = draft(run_id_, inputs, inputs_ ? inputs_(inputs) : inputs);
  run.holder = uuid_v4();
  if (!store_.admit(run)) return attach(run);
  Map answer = answer_about(run, "started");
  start(std::move(run), true);
  return answer;
}

Value Workflow::attach(const RunRecord& wanted) {
  const RunRecord existing = store_.find(wanted.id).value();
  if (rejects_conflicts_ || existing.workflow != name_) {
    throw Error{"ERR_DURABLE_RUN_EXISTS",
                fmt::format("run '{}' of {} already exists, and is {}", existing.id, existing.workflow,
                            existing.status),
                {.data = Map{{"run", existing.id}, {"status", existing.status}}}};
  }
  if (existing.inputs != wanted.inputs) {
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
  Map answer = answer_about(existing, "attached");
  if (existing.status == status::kCompleted) answer.set("result", existing.state["result"]);
  return answer;
}

void Workflow::start(RunRecord run, bool is_new, std::function<void()> done) {
  const Dispose release =
      ctx_.effect("keep the application up for a run", [this] { return Done{ctx_.acquire_hold()}; })
          .perform()
          .dispose;
  ctx_.run_detached([this, run = std::move(run), is_new, release, done = std::move(done)] {
    execute(run, is_new);
    release();
    if (done) done();
  });
}

void Workflow::execute(const RunRecord& run, bool is_new) {
  ++executing_;
  try {
    Stretch{store_, run, ledger(), ctx_.log()}.execute(is_new, [&] {
      return ctx_.with_zone("steps", [&](const InvokeContext&, const ZoneEntry&) {
        return Map{{"steps", steps_(run.inputs, Value{Map{{"ref", run.effects}}})}};
      });
    });
  } catch (...) {
    ctx_.log().warn("a durable run is left to be resumed when its claim lapses",
                    Error::from(std::current_exception()), {{"run", run.id}});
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

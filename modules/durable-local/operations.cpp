// The kinds that read or steer runs from outside them.
#include <fmt/core.h>

#include "kernel/host.hpp"
#include "modules/durable-local/operator/steering.hpp"
#include "modules/durable-local/workflow.hpp"
#include "modules/durable/times.hpp"
#include "schema/schema.hpp"
#include "value/text.hpp"

namespace ebb::modules::durable_local {
namespace {

/// A kind about one run, which its `run` field or else `inputs.run` names.
class AboutRun : public Controller {
 protected:
  explicit AboutRun(ResourceContext& ctx)
      : store_{ctx.config()["journal"] ? ctx.config()["journal"].ref().as<JournalResource>().store()
                                       : ctx.config()["workflow"].ref().as<Workflow>().store()},
        run_{ctx.config()["run"].formula({"inputs"})},
        reason_{ctx.config()["reason"].formula({"inputs"})} {}

  std::string run_id(const Value& inputs) const {
    return require_id(run_ ? run_(inputs) : inputs["run"], "ERR_DURABLE_RUN_ID_INVALID", "`run`");
  }
  std::string reason(const Value& inputs, std::string_view fallback) const {
    return reason_ ? to_text(reason_(inputs)) : std::string{fallback};
  }
  std::optional<RunRecord> find(std::string_view id) const {
    std::optional<RunRecord> run = store_.runs().find(id);
    if (run && run->has_ended() && !run->damage.empty())
      throw Error{"ERR_DURABLE_JOURNAL_CORRUPT", run->damage};
    return run;
  }
  static Map status_of(std::string_view id, const std::optional<RunRecord>& run) {
    Map answer{{"run", id}, {"status", run ? run->visible_status() : "unknown"}};
    if (run && run->visible_status() == status::kHeld) answer.set("reason", run->held);
    return answer;
  }

  Store& store_;

 private:
  Formula run_;
  Formula reason_;
};

class Status final : public AboutRun {
 public:
  explicit Status(ResourceContext& ctx) : AboutRun{ctx} {}

  Value invoke(ResourceContext&, const Value& inputs) override {
    const std::string id = run_id(inputs);
    const std::optional<RunRecord> run = find(id);
    Map answer = status_of(id, run);
    if (!run || (run->visible_status() != status::kParked && run->visible_status() != status::kScheduled))
      return answer;
    if (run->due_at) answer.set("dueAt", durable::epoch_millis(*run->due_at - store_.time().ahead));
    if (run->status == status::kParked) answer.set("parked", run->state["parked"]);
    return answer;
  }
};

class Result final : public AboutRun {
 public:
  explicit Result(ResourceContext& ctx)
      : AboutRun{ctx},
        wait_{ctx.config()["wait"].duration()},
        poll_{ctx.config()["poll"].duration()},
        with_inputs_{ctx.config()["withInputs"].flag()} {}

  Value invoke(ResourceContext&, const Value& inputs) override {
    const std::string id = run_id(inputs);
    const std::optional<RunRecord> run = wait_for_end(id);
    Map answer = status_of(id, run);
    if (run && run->has_ended()) {
      for (const auto& [field, value] : run->state.as_map()) answer.set(field, value);
    }
    if (run && !run->effects.is_null()) answer.set("effects", run->effects);
    if (run && with_inputs_) answer.set("inputs", run->inputs);
    return answer;
  }

 private:
  std::optional<RunRecord> wait_for_end(const std::string& id) const {
    io::Event ended;
    EffectScope call{"a wait for a run"};
    call.effect("hear of its end",
                [&] { return Done{store_.signals().ended.listen(id, [&](const auto&) { ended.set(); })}; })
        .perform();
    for (const io::Deadline deadline = io::after(wait_);; ended.reset()) {
      std::optional<RunRecord> run = find(id);
      if ((run && run->has_ended()) || io::Clock::now() >= deadline) return run;
      ended.wait_until(std::min(deadline, io::after(poll_)), InvokeContext::current().cancellation());
    }
  }

  std::chrono::milliseconds wait_;
  std::chrono::milliseconds poll_;
  bool with_inputs_;
};

class Cancel final : public AboutRun {
 public:
  explicit Cancel(ResourceContext& ctx) : AboutRun{ctx} {}

  Value invoke(ResourceContext&, const Value& inputs) override {
    const std::string id = run_id(inputs);
    cancel_run(store_, id, reason(inputs, "cancelled"));
    Map answer = status_of(id, find(id));
    const bool is_cancelled = *answer.find("status") == status::kCancelled;
    if (is_cancelled) InvokeContext::current().mark_applied();
    answer.set("cancelled", is_cancelled);
    return answer;
  }
};

class Resume final : public AboutRun {
 public:
  explicit Resume(ResourceContext& ctx) : AboutRun{ctx} {}

  Value invoke(ResourceContext&, const Value& inputs) override {
    const std::string id = run_id(inputs);
    const RunRecord run = require_run(store_, id);
    if (!force_run(store_, run, reason(inputs, "resumed by an operator")))
      return Map{{"run", id}, {"resumed", false}, {"status", run.visible_status()}};
    InvokeContext::current().mark_applied();
    return Map{{"run", id}, {"resumed", true}};
  }
};

class Retry final : public AboutRun {
 public:
  explicit Retry(ResourceContext& ctx)
      : AboutRun{ctx}, workflow_{ctx.config()["workflow"].ref().as<Workflow>()} {}

  Value invoke(ResourceContext&, const Value& inputs) override {
    const std::string id = run_id(inputs);
    Runner& runner = workflow_.runner();
    if (require_run(store_, id).workflow != runner.workflow()) throw no_such_run(id);
    retry_run(store_, runner.site().ledger, id, reason(inputs, "retried"));
    InvokeContext::current().mark_applied();
    std::optional<ClaimedRun> claimed = runner.claim(id);
    const std::string_view now = claimed ? status::kRunning : status::kQueued;
    if (claimed) workflow_.start(*std::move(claimed));
    return Map{{"run", id}, {"status", now}};
  }

 private:
  Workflow& workflow_;
};

class Deliver final : public Controller {
 public:
  explicit Deliver(ResourceContext& ctx)
      : store_{ctx.config()["journal"].ref().as<JournalResource>().store()},
        token_{ctx.config()["token"].formula({"inputs"})},
        payload_{ctx.config()["payload"].formula({"inputs"})},
        id_{ctx.config()["id"].formula({"inputs"})},
        keep_{ctx.config()["keep"].duration()} {
    const Ref awaited = ctx.config()["await"].ref();
    const manifest::Contract* type = awaited ? kernel::declaration_of(awaited).output_type : nullptr;
    if (type) shape_ = schema::Schema::compile(type->schema);
  }

  Value invoke(ResourceContext& ctx, const Value& inputs) override {
    const std::string token = require_id(token_(inputs), "ERR_DURABLE_TOKEN_REQUIRED", "a token");
    const Value payload = payload_ ? payload_(inputs) : Map{};
    if (!shape_.accepts(payload)) {
      throw Error{"ERR_DURABLE_PAYLOAD_INVALID",
                  fmt::format("the payload of '{}' does not fit the wait's outputType: {}", ctx.name(),
                              schema::describe(shape_.validate(payload))),
                  {.data = Map{{"resource", ctx.name()}}}};
    }
    const std::string id =
        id_ ? require_id(id_(inputs), "ERR_DURABLE_EVENT_ID_INVALID", "an event's `id`") : "";
    const Delivery delivery = store_.mailbox().deliver({token, payload, id, keep_});
    if (delivery.is_accepted()) InvokeContext::current().mark_applied();
    return delivery.describe();
  }

 private:
  Store& store_;
  Formula token_;
  Formula payload_;
  Formula id_;
  std::chrono::milliseconds keep_;
  schema::Schema shape_;
};

class Schedule final : public Controller {
 public:
  explicit Schedule(ResourceContext& ctx)
      : workflow_{ctx.config()["workflow"].ref().as<Workflow>()},
        run_id_{ctx.config()["runId"].formula({"inputs"})},
        after_{ctx.config()["after"].formula({"inputs"})},
        at_{ctx.config()["at"].formula({"inputs"})},
        inputs_{ctx.config()["inputs"].formula({"inputs"})} {}

  Value invoke(ResourceContext&, const Value& inputs) override {
    Draft draft = workflow_.draft(run_id_, inputs, inputs_ ? inputs_(inputs) : inputs);
    RunRecord& run = draft.run;
    run.status = status::kScheduled;
    const kernel::JournalTime time = workflow_.store().time();
    if (at_) {
      run.due_at =
          durable::later_by(durable::read_instant(at_(inputs), "ERR_DURABLE_SCHEDULE_INVALID"), time.ahead);
    } else {
      run.due_at = durable::time_after(time.now, after_(inputs));
      run.state = Map{{"after", (*run.due_at - time.now).count()}};
    }
    if (!workflow_.runner().admit(run).is_admitted) {
      const RunRecord existing = require_run(workflow_.store(), run.id);
      if (!draft.was_admitted_as(existing)) {
        return Map{{"runId", run.id}, {"scheduled", false}, {"status", existing.visible_status()}};
      }
      if (existing.status == status::kScheduled && existing.due_at) run.due_at = existing.due_at;
    }
    InvokeContext::current().mark_applied();
    return Map{
        {"runId", run.id}, {"scheduled", true}, {"dueAt", durable::epoch_millis(*run.due_at - time.ahead)}};
  }

 private:
  Workflow& workflow_;
  Formula run_id_;
  Formula after_;
  Formula at_;
  Formula inputs_;
};

}  // namespace

void add_operations(Registry& registry) {
  registry.add_controller<Status>("durable-local/Status");
  registry.add_controller<Result>("durable-local/Result");
  registry.add_controller<Cancel>("durable-local/Cancel");
  registry.add_controller<Resume>("durable-local/Resume");
  registry.add_controller<Retry>("durable-local/Retry");
  registry.add_controller<Deliver>("durable-local/Deliver");
  registry.add_controller<Schedule>("durable-local/Schedule");
}

}  // namespace ebb::modules::durable_local

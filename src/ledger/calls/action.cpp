#include "ledger/calls/action.hpp"

#include <typeinfo>

#include <fmt/format.h>

#include "context/sending.hpp"
#include "ledger/calls/position.hpp"
#include "ledger/calls/queued.hpp"
#include "ledger/calls/retry.hpp"
#include "ledger/calls/send.hpp"
#include "ledger/calls/settle.hpp"
#include "ledger/calls/spans.hpp"
#include "ledger/calls/waiting.hpp"
#include "ledger/meters.hpp"
#include "ledger/tree/ids.hpp"
#include "ledger/tree/storable.hpp"

namespace ebb::ledger {
namespace {

void require_no_atomic_zone(const InvokeContext& context, const Definition& definition) {
  if (const std::optional<AtomicZone> zone = atomic_zone_of(context)) {
    throw EffectError{
        kZoneViolated,
        fmt::format("{} cannot run inside {}, which is atomic ({}): its receipt would outlive what "
                    "the zone discards. Put the transaction inside the action's `execute`",
                    definition.id, zone->name, zone->reason)};
  }
}

/// The author's details, and beside them the refs that a reconciliation takes.
Map with_refs(const Value& details, const ReceiptRef& receipt, std::int64_t rounds = 1) {
  Map data = details.is_map() ? details.as_map() : Map{};
  const bool would_be_lost =
      details.is_map() ? data.find("receipt") || data.find("attempt") : !details.is_null();
  if (would_be_lost) data.set("details", details);
  data.set("receipt", to_value(receipt));
  data.set("attempt", to_value(ReceiptRef{attempt_id(receipt.id, 0, rounds), receipt.effect_id}));
  return data;
}

OutcomeUnknownError unknown_outcome(const ReceiptRef& receipt, std::string_view why, std::exception_ptr cause,
                                    std::int64_t rounds = 1) {
  return OutcomeUnknownError{fmt::format("it is unknown whether {} happened: {}; see `ebb effects show {}`",
                                         receipt.effect_id, why, receipt.id),
                             with_refs({}, receipt, rounds), std::move(cause)};
}

/// An error that already says so keeps its message and its details, and gains the receipt.
[[noreturn]] void throw_unknown(const ReceiptRef& receipt, const std::exception_ptr& why) {
  const Error error = Error::from(why);
  if (error.data()["receipt"]["kind"] == "effect.receipt" && error.code() == "EFFECT_OUTCOME_AMBIGUOUS")
    std::rethrow_exception(why);  // it names the inner action that began the doubt
  try {
    std::rethrow_exception(why);
  } catch (const OutcomeUnknownError& own) {
    // A program's own class, or details that are no map, have no place for it.
    if (typeid(own) != typeid(OutcomeUnknownError) || !(own.data().is_null() || own.data().is_map())) throw;
    throw OutcomeUnknownError{own.message(), with_refs(own.data(), receipt), own.cause()};
  } catch (...) {
    if (error.code() != "EFFECT_OUTCOME_AMBIGUOUS" || error.data().is_null())
      throw unknown_outcome(receipt, error.message(), why);
    throw OutcomeUnknownError{error.message(), with_refs(error.data(), receipt), error.cause()};
  }
}

/// What the other side asked of an inner action holds for the send around it, which the worker may repeat.
void pass_on_pace(const Sent& sent) {
  const std::shared_ptr<Sending>& around = InvokeContext::current().sending();
  if (!around) return;
  around->evidence.count_requests(sent.requests);
  around->evidence.add_answer(Mark::None, sent.retry_after);
}

ChangeTraits traits_of(const Change& change, const Definition& definition) {
  return {change.sends_key, change.verify || !change.idempotent.empty() || !definition.unneeded.empty()};
}

void require_storable_for_later(const Value& value, const Definition& definition, std::string_view what) {
  if (is_storable(value)) return;
  throw EffectError{
      "EFFECT_RECOVERY_NOT_DURABLE",
      fmt::format("{} cannot be queued, because its {} is not data that can be stored", definition.id, what)};
}

enum class When : std::uint8_t { Now, AfterKept };

/// Lives on its caller's stack, with the lock held except while it waits or runs the author's code.
class ActionCall {
 public:
  ActionCall(Position& position, const std::shared_ptr<const Definition>& definition, When when)
      : position_{position},
        owned_{*position.owned},
        definition_{definition},
        is_queued_{when == When::AfterKept},
        lock_{owned_.lock()} {}

  ActionResult run(Value input) {
    admit();
    const Pending pending{owned_, *position_.scope};
    std::string name = is_queued_ ? position_.next_name('r', "queued\n" + definition_->id)
                                  : position_.next_name('r', definition_->id);
    while (Receipt* earlier = position_.run ? owned_.tree().find(name).receipt : nullptr) {
      name = successor_name(name);
      if (owned_.tree().find(name).receipt) continue;  // whatever has been learned of it since
      if (std::optional<ActionResult> result = replay(*earlier)) return std::move(*result);
    }
    return perform(name, std::move(input));
  }

 private:
  void admit() const {
    position_.require_open(definition_->id);
    if (is_queued_ && is_inside_an_action()) {
      throw EffectError{
          "EFFECT_INVALID",
          fmt::format("{} cannot be queued from inside another action, whose repeat would queue it "
                      "again. Queue it after that action",
                      definition_->id)};
    }
    const Scope& nearest = position_.governing_scope();
    if (nearest.identity().kind == ScopeKind::Required && !definition_->is_recoverable() && !is_queued_) {
      throw EffectError{
          "EFFECT_RECOVERY_REQUIRED",
          fmt::format(
              "{} cannot be undone, but boundary '{}' requires that. Give it a `recover`, queue it "
              "until the boundary is kept, call it outside the boundary, or make the boundary best-effort",
              definition_->id, label_of(nearest))};
    }
    if (definition_->generation == 0 || !(is_queued_ || definition_->recover.send)) return;
    for (const Scope* around = &nearest; around; around = around->parent()) {
      if (!around->identity().is_automatic() || around->definitions_seen >= definition_->generation) continue;
      throw EffectError{
          "EFFECT_RECOVERY_REQUIRED",
          fmt::format("{} is declared under a `with:` that ends before boundary '{}' does, so that boundary "
                      "could not {} it. Declare it outside the `with:`",
                      definition_->id, label_of(*around), is_queued_ ? "send" : "undo")};
    }
  }

  /// One of this tree, also by way of a boundary that it has opened.
  bool is_inside_an_action() const {
    const std::shared_ptr<Sending>& around = InvokeContext::current().sending();
    return position_.inside_action || (around && parse_id(around->receipt_id).tree == owned_.id());
  }

  std::string label_of(const Scope& scope) const {
    return scope.identity().label.empty() ? owned_.tree().ref(scope).id : scope.identity().label;
  }

  ActionResult perform(const std::string& name, Value input) {
    Tree& tree = owned_.tree();
    const Moment started = owned_.moment();
    Call call{.input = std::move(input),
              .receipt = {tree.id_of(name), definition_->id},
              .scope = tree.ref(*position_.scope)};
    const InvokeContext context = context_inside(name);
    const std::exception_ptr unprepared = prepare(call, context);

    Receipt& receipt = add_receipt(name, started, call);
    if (unprepared) fail_unsent(receipt, unprepared);
    if (definition_->capture) tree.keep(receipt, Slot::Captured, std::move(call.captured));
    tree.keep(receipt, Slot::Input, std::move(call.input));
    if (is_queued_) {
      owned_.record(receipt, event::Queued{});
      return send_unless_undecided(receipt);
    }

    const Busy busy{owned_, receipt, Receipt::Busy::WithItsCaller};
    const Sent sent = send(owned_, lock_, receipt, *definition_, context, Sender::Caller);
    pass_on_pace(sent);
    if (receipt.state() == ReceiptState::Failed) {
      if (sent.sends > 0) remember_failure(receipt, sent.error);
      std::rethrow_exception(sent.error);
    }
    if (const std::exception_ptr why = sent.error ? sent.error : owned_.loss())
      throw_unknown(call.receipt, why);
    return {*receipt.payloads()[Slot::Output], std::move(call.receipt)};
  }

  /// With no boundary around it, a queued action has nothing to wait for.
  ActionResult send_unless_undecided(Receipt& receipt) {
    if (!receipt.scope().is_undecided()) {
      owned_.save(lock_);
      send_released(owned_, lock_, {&receipt});
    }
    return {nullptr, owned_.tree().ref(receipt)};
  }

  /// A scope of the action's own is not inherited, and no step inside an action is journaled.
  InvokeContext context_inside(const std::string& name) const {
    InvokeContext context = InvokeContext::current();
    if (position_.scope->identity().kind != ScopeKind::Implicit)
      context = context.with_boundary(position_.nested(*position_.scope, name, true));
    return context.durable_run() ? context.with_durable_run(nullptr) : context;
  }

  std::exception_ptr prepare(Call& call, const InvokeContext& context) {
    if (!definition_->resource && !definition_->capture) return nullptr;
    call.idempotency_key = idempotency_key(call.receipt.id, KeyForm::AtMost36, Phase::Execution);
    const Unlocked unlocked{lock_};
    const ContextScope inside{context.inside_change() ? context.with_inside_change(false) : context};
    bool capturing = false;
    try {
      if (definition_->resource && !definition_->resource_reads_capture)
        call.resource = storable_resource(definition_->resource(call));
      capturing = true;
      if (definition_->capture) call.captured = definition_->capture(call);
      require_within_limits(call.captured, kMaxInputBytes, "the captured state");
      if (is_queued_) require_storable_for_later(call.captured, *definition_, "capture");
      capturing = false;
      if (definition_->resource_reads_capture) call.resource = storable_resource(definition_->resource(call));
      return nullptr;
    } catch (...) {
      // The cause keeps its code and data, but a read that timed out puts no change in doubt.
      const Error cause = Error::from(std::current_exception());
      return std::make_exception_ptr(
          EffectError{capturing ? "EFFECT_CAPTURE_FAILED" : "EFFECT_RESOURCE_FAILED",
                      fmt::format("{} did not run, because its {} failed: {}", definition_->id,
                                  capturing ? "capture" : "resource", cause.message()),
                      {.cause = cause.in_doubt() ? restore_error(storable_error(std::current_exception()))
                                                 : std::current_exception()}});
    }
  }

  Receipt& add_receipt(const std::string& name, Moment started, const Call& call) {
    const Trace& trace = InvokeContext::current().trace();
    const auto captured = definition_->capture ? std::optional{owned_.moment()} : std::nullopt;
    const std::int64_t machine_time =
        definition_->resource ? owned_.core().environment().now().time_since_epoch().count() : 0;
    Receipt& receipt =
        owned_.tree().add({.name = name,
                           .effect_id = definition_->id,
                           .version = definition_->version,
                           .recoverable = definition_->is_recoverable() && !is_queued_,
                           .resource = call.resource,
                           .trace_id = trace ? trace.trace_id() : "",
                           .captured = captured,
                           .machine_time = machine_time,
                           .execute = traits_of(definition_->execute, *definition_),
                           .recover = traits_of(definition_->recover, *definition_),
                           .undo_reads = is_queued_ ? std::vector<OutputPath>{} : definition_->undo_reads},
                          started, *position_.scope);
    receipt.definition = definition_;
    return receipt;
  }

  [[noreturn]] void fail_unsent(Receipt& receipt, const std::exception_ptr& error) {
    owned_.record(receipt, event::SendEnded{{.error = summarize(error)}});
    count_action(definition_->id, Phase::Execution, Outcome::Failed);
    ReceiptSpan{owned_, receipt, Phase::Execution}.describe_end(0, error);
    remember_failure(receipt, error);
    std::rethrow_exception(error);
  }

  /// A replay throws the same again, unless the call was merely interrupted or the run halts for it.
  void remember_failure(Receipt& receipt, const std::exception_ptr& error) {
    if (!position_.run || InvokeContext::current().cancellation().is_cancelled()) return;
    if (Error::from(error).code() == kCancelledCode) return;  // by the loss of the lease
    if (position_.run->is_suspension(error)) return;
    owned_.tree().keep(receipt, Slot::Failure, storable_error(error));
  }

  /// What an earlier entry of the same run came to. Nothing if it is proven not to have happened, and nobody
  /// was told or the run has been retried since.
  std::optional<ActionResult> replay(Receipt& receipt) {
    if (receipt.progress().queued) return send_unless_undecided(receipt);
    owned_.wait(lock_, [&] { return receipt.busy == Receipt::Busy::No; });
    const ReceiptRef ref = owned_.tree().ref(receipt);
    const Attempt& execution = receipt.progress().execution;
    if (receipt.state() == ReceiptState::Unknown) settle_now(receipt);
    require_known_outcome(owned_.tree(), receipt);
    if (execution.outcome == Outcome::Failed) {
      if (receipt.payloads()[Slot::Failure] && !is_made_again_by_retry(owned_.tree(), receipt))
        std::rethrow_exception(restore_error(*receipt.payloads()[Slot::Failure]));
      return std::nullopt;
    }
    if (receipt.state() != ReceiptState::Made) {
      throw EffectError{"EFFECT_SCOPE_TERMINAL",
                        fmt::format("{} cannot be replayed, because the undo of receipt {} has begun",
                                    ref.effect_id, ref.id)};
    }
    if (!receipt.payloads()[Slot::Output]) {
      throw EffectError{
          "EFFECT_RECOVERY_NOT_DURABLE",
          fmt::format("{} happened, but its output could not be stored for a replay", ref.effect_id)};
    }
    return ActionResult{*receipt.payloads()[Slot::Output], ref};
  }

  void settle_now(Receipt& receipt) {
    Core& core = owned_.core();
    const std::shared_ptr<const Definition> definition = core.definitions().find(receipt);
    if (!definition) return;
    const Time asked = core.now();
    try_to_settle(owned_, lock_, receipt, *definition, Sender::Caller);
    const Time provable = slow_send_ends(receipt.progress().execution, definition->execute).value_or(asked);
    if (receipt.state() == ReceiptState::Unknown && provable > asked &&
        provable - asked <= kLongestInlineWait) {
      const Millis left = provable - core.now();
      {
        const Unlocked unlocked{lock_};
        core.pause(left + kClockSlack, InvokeContext::current().cancellation());
      }
      InvokeContext::current().cancellation().throw_if_cancelled();
      owned_.wait(lock_, [&] { return receipt.busy == Receipt::Busy::No; });
      if (receipt.state() == ReceiptState::Unknown)
        try_to_settle(owned_, lock_, receipt, *definition, Sender::Caller);
    }
    owned_.throw_if_lost();
  }

  /// The store's time, as this process knows it, moves a little with each renewal.
  static constexpr Millis kClockSlack{50};

  Position& position_;
  OwnedTree& owned_;
  const std::shared_ptr<const Definition>& definition_;
  const bool is_queued_;
  Lock lock_;
};

ActionResult call_alone(Core& core, const std::shared_ptr<const Definition>& definition, Value input,
                        When when) {
  const telemetry::TraceScope traced;
  Hold hold = core.begin({ScopeKind::Implicit, definition->id});
  Position position{hold->shared_from_this(), &hold->tree().root()};
  const auto close = [&] {
    const Lock lock = hold->lock();
    close_scope(*hold, *position.scope);
  };

  ActionResult result;
  try {
    result = ActionCall{position, definition, when}.run(std::move(input));
  } catch (...) {
    close();
    throw;
  }
  close();
  try {
    hold.release();
  } catch (const Error& error) {
    throw unknown_outcome(result.receipt, error.message(), std::current_exception());
  }
  return result;
}

ActionResult call_action(Core& core, const std::shared_ptr<const Definition>& definition, Value input,
                         When when) {
  const InvokeContext& context = InvokeContext::current();
  require_no_atomic_zone(context, *definition);
  context.cancellation().throw_if_cancelled();
  require_within_limits(input, kMaxInputBytes, "the action's input");
  if (when == When::AfterKept) require_storable_for_later(input, *definition, "input");

  Position* position = Position::of(context);
  if (position && &position->owned->core() != &core) {
    throw EffectError{
        "EFFECT_SCOPE_NOT_FOUND",
        fmt::format("{} was called inside a boundary of another ledger, which could not undo it",
                    definition->id)};
  }
  ActionResult result = position ? ActionCall{*position, definition, when}.run(std::move(input))
                                 : call_alone(core, definition, std::move(input), when);
  // Inside a boundary that a send has opened, the change counts only once that boundary has ended well.
  if (!position || position->inside_action) report_inner_change(position != nullptr);
  return result;
}

}  // namespace

ActionResult execute(Core& core, const std::shared_ptr<const Definition>& definition, Value input) {
  return call_action(core, definition, std::move(input), When::Now);
}

ReceiptRef queue_until_kept(Core& core, const std::shared_ptr<const Definition>& definition, Value input) {
  return call_action(core, definition, std::move(input), When::AfterKept).receipt;
}

void require_known_outcome(const Tree& tree, const Receipt& receipt) {
  const Attempt& execution = receipt.progress().execution;
  if (execution.outcome != Outcome::Unknown || receipt.progress().queued) return;
  throw unknown_outcome(tree.ref(receipt),
                        execution.error ? execution.error->message : "its process was lost", nullptr,
                        execution.rounds);
}

}  // namespace ebb::ledger

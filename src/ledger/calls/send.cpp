#include "ledger/calls/send.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "context/departure.hpp"
#include "context/reporting.hpp"
#include "io/withdrawal.hpp"
#include "ledger/calls/conflicts.hpp"
#include "ledger/calls/spans.hpp"
#include "ledger/meters.hpp"
#include "ledger/owner/core.hpp"
#include "ledger/tree/attention.hpp"
#include "ledger/tree/storable.hpp"

namespace ebb::ledger {
namespace {

/// A call that fails after this long has hung.
constexpr Millis kLongestPromptFailure{2000};
/// A caller does not sit out a longer Retry-After for the change's own `retry`.
constexpr Millis kLongestRetryAfterInline{30'000};

std::shared_ptr<Sending> new_sending(OwnedTree& owned, const Call& call, OutgoingCall::Kind kind,
                                     std::shared_ptr<std::atomic<bool>> met_a_lapse) {
  auto sending = std::make_shared<Sending>();
  sending->receipt_id = call.receipt.id;
  sending->is_undo = kind == OutgoingCall::Kind::Undo;
  sending->caller = InvokeContext::current();
  sending->may_send = [tree = owned.shared_from_this(), met_a_lapse = std::move(met_a_lapse)] {
    const bool may_send = tree->may_send();
    if (!may_send) *met_a_lapse = true;
    return may_send;
  };
  return sending;
}

bool has_undo_to_begin(ReceiptState state) {
  return state == ReceiptState::Made || state == ReceiptState::UndoFailed || state == ReceiptState::UndoOwed;
}

bool sends_an_undo(ReceiptState state) {
  return has_undo_to_begin(state) || state == ReceiptState::UndoUnknown;
}

/// The sends that one owner makes of one attempt, one after another. It holds the lock except during a send
/// or a pause.
class Round {
 public:
  Round(OwnedTree& owned, Lock& lock, Receipt& receipt, const Definition& definition,
        const InvokeContext& context)
      : owned_{owned},
        lock_{lock},
        receipt_{receipt},
        definition_{definition},
        context_{context},
        is_undo_{sends_an_undo(receipt.state())},
        change_{is_undo_ ? definition.recover : definition.execute} {}

  Sent run(Sender sender, const CancellationToken& signal) {
    const bool was_unknown = receipt_.progress().latest().outcome == Outcome::Unknown;
    if (has_undo_to_begin(receipt_.state())) {
      send_after(event::UndoBegan{}, signal);
    } else if (receipt_.progress().is_unsent()) {
      send_after(event::TryBegan{}, signal);
    } else {
      send_after(event::SendBegan{}, signal);
    }
    while (sender == Sender::Caller && pause_for_retry()) send_after(event::SendRetried{last_}, signal);
    finish();
    if (sender == Sender::Caller && failed_in_a_lapse_) interrupt_run(owned_);
    if (!was_unknown && receipt_.progress().latest().outcome == Outcome::Unknown) announce_doubt();
    return sent_;
  }

 private:
  void send_after(const ReceiptEvent& intent, const CancellationToken& signal) {
    last_ = {};
    failed_in_a_lapse_ = false;
    try {
      owned_.record_intent(lock_, receipt_, intent);
      Call call = call_for(owned_.tree(), receipt_);
      call.signal = signal;
      const Unlocked unlocked{lock_};
      context_.cancellation().throw_if_cancelled();
      owned_.check_lease();
      send_once(call);
    } catch (...) {
      sent_.error = std::current_exception();
    }
    last_.error = sent_.error ? std::optional{summarize(sent_.error)} : std::nullopt;
    raised_doubt_ = raised_doubt_ || last_.outcome == Outcome::Unknown;
  }

  void send_once(Call& call) {
    const OutgoingCall outgoing{owned_, call, context_,
                                is_undo_ ? OutgoingCall::Kind::Undo : OutgoingCall::Kind::Execution};
    sending_ = InvokeContext::current().sending();
    ++sent_.sends;
    Value result;
    try {
      if (change_.compose) call.request = change_.compose(call);
      last_.was_sent = true;
      result = change_.send(call);
    } catch (...) {
      return judge(call, outgoing, std::current_exception());
    }
    keep(call, result);
  }

  void judge(const Call& call, const OutgoingCall& outgoing, const std::exception_ptr& thrown) {
    const Error error = Error::from(thrown);
    failed_in_a_lapse_ = outgoing.met_a_lapse();
    last_.refused = is_refusal(call, error);
    if (change_.throws_own_errors) outgoing.add_authors_error(thrown);
    const Evidence::Judgement judgement = outgoing.judge(thrown, last_.refused);
    last_.outcome = judgement.is_unknown ? Outcome::Unknown : Outcome::Failed;
    last_.applied = judgement.applied;
    last_.pace = outgoing.pace(error.code(), judgement);
    last_.calls = judgement.calls;
    last_.has_inner_change = judgement.has_inner_change;
    sent_.requests = judgement.requests;
    sent_.retry_after = judgement.retry_after;
    sent_.has_hung = last_.pace.hung;
    sent_.error = thrown;
    if (last_.refused && !judgement.is_unknown) {
      sent_.error = std::make_exception_ptr(
          EffectError{"EFFECT_REFUSED",
                      fmt::format("{} was refused: {}", call.receipt.effect_id, error.message()),
                      {.data = error.data(), .cause = thrown}});
    }
  }

  bool is_refusal(const Call& call, const Error& error) const {
    try {
      return change_.refused && change_.refused(call, error);
    } catch (...) {
      return false;
    }
  }

  void keep(const Call& call, const Value& result) {
    has_returned_ = true;
    try {
      Value output = change_.keep ? change_.keep(call, result) : result;
      require_within_limits(output, kMaxOutputBytes, "the output");
      result_ = std::move(output);
      last_.outcome = Outcome::Succeeded;
      sent_.error = nullptr;
    } catch (...) {
      last_.outcome = Outcome::Unknown;
      last_.applied = true;
      sent_.error = std::current_exception();
      keep_raw(result);
    }
  }

  void keep_raw(const Value& result) {
    try {
      require_within_limits(result, kMaxOutputBytes, "the result");
      result_ = without_secrets(result);  // it is for a person to read, and no undo depends on it
    } catch (const EffectError&) {
      // ignored: the receipt's error already says that the result is past a limit
    }
  }

  bool pause_for_retry() {
    if (!change_.retry || has_returned_ || last_.has_inner_change || last_.refused || !last_.was_sent ||
        !may_retry())
      return false;
    const Millis asked = last_.pace.retry_after.value_or(Millis{});
    const std::optional<Millis> pause = change_.retry(sent_.sends, Error::from(sent_.error));
    if (!pause || asked > kLongestRetryAfterInline) return false;
    {
      const Unlocked unlocked{lock_};
      if (!owned_.core().pause(std::max(*pause, asked), RetryGate{context_}.token())) return false;
    }
    return (!is_undo_ || is_clear_of_conflicts(owned_, lock_, receipt_, definition_)) && may_retry();
  }

  bool may_retry() const {
    const bool in_doubt = raised_doubt_ || receipt_.state() == ReceiptState::Repeating ||
                          receipt_.state() == ReceiptState::RepeatingUndo;
    return !owned_.loss() &&
           may_send_again(own_facts(receipt_), definition_, in_doubt, owned_.core().latest_now());
  }

  void finish() {
    Tree& tree = owned_.tree();
    if (!is_undo_ && result_)
      tree.keep(receipt_, last_.outcome == Outcome::Succeeded ? Slot::Output : Slot::RawResult, *result_);
    if (!receipt_.progress().durable)
      owned_.core().unstored().remember(tree.id_of(receipt_.identity().name), receipt_.payloads());

    owned_.record(receipt_,
                  event::SendEnded{std::move(last_), change_.idempotent, change_.verify != nullptr});
    const Outcome outcome = receipt_.progress().latest().outcome;
    std::shared_ptr<void> witness = sending_ ? std::move(sending_->witness) : nullptr;
    // A repeat that was never sent, or failed plainly, adds nothing to what the next owner knows.
    if (outcome != Outcome::Unknown || raised_doubt_) owned_.report_if_lost(receipt_, std::move(witness));
    count_action(definition_.id, is_undo_ ? Phase::Recovery : Phase::Execution, outcome);
  }

  void announce_doubt() {
    if (const std::optional<Trouble> trouble = trouble_of(owned_.tree(), receipt_))
      owned_.list_for_attention(trouble->attention, trouble->reason);
    owned_.core().log().warn("an outcome is unknown", Error::from(sent_.error),
                             {{"effect", definition_.id}, {"receipt", owned_.tree().ref(receipt_).id}});
  }

  OwnedTree& owned_;
  Lock& lock_;
  Receipt& receipt_;
  const Definition& definition_;
  const InvokeContext& context_;
  const bool is_undo_;
  const Change& change_;

  std::shared_ptr<Sending> sending_;
  SendReport last_;
  bool raised_doubt_ = false;
  bool has_returned_ = false;
  bool failed_in_a_lapse_ = false;
  std::optional<Value> result_;
  Sent sent_;
};

}  // namespace

OutgoingCall::OutgoingCall(OwnedTree& owned, const Call& call, const InvokeContext& context, Kind kind)
    : environment_{owned.core().environment()},
      started_{environment_.uptime()},
      stop_{io::ignoring_withdrawal(context.cancellation())},
      on_lost_tree_{owned.on_loss(), [this] { stop_.cancel("This process has lost the call's scope"); }},
      on_lost_lease_{owned.core().lease().term(owned.owner()),
                     [this] {
                       *met_a_lapse_ = true;
                       stop_.cancel("This process has lost its lease on the ledger");
                     }},
      sending_{new_sending(owned, call, kind, met_a_lapse_)},
      inside_{context.with_cancellation(stop_.token()).with_sending(sending_, kind != Kind::Verification)} {
  if (io::can_be_withdrawn(context.cancellation())) {
    sending_->departure = std::make_shared<Departure>(context.cancellation(), stop_, sending_->evidence);
  } else if (context.sending()) {
    sending_->departure = context.sending()->departure;
  }
}

Pace OutgoingCall::pace(std::string_view error_code, const Evidence::Judgement& judgement) const {
  const bool timed_out = error_code.ends_with("TIMEOUT");
  return {timed_out || environment_.uptime() - started_ >= kLongestPromptFailure, judgement.retry_after};
}

void interrupt_run(OwnedTree& owned) {
  if (owned.origin().kind != ScopeKind::Run) return;
  owned.lose(std::make_exception_ptr(
      Error{"ERR_DURABLE_CLAIM_LOST", "a call was cut short, because this process's lease ran out"}));
}

Call call_for(const Tree& tree, const Receipt& receipt) {
  const Attempt& attempt = receipt.progress().latest();
  Call call{.input = receipt.payloads()[Slot::Input].value_or(nullptr),
            .captured = receipt.payloads()[Slot::Captured].value_or(nullptr),
            .output = receipt.payloads()[Slot::Output].value_or(nullptr),
            .resource = receipt.identity().resource,
            .receipt = tree.ref(receipt),
            .scope = tree.ref(receipt.scope()),
            .conflict = receipt.progress().forced ? Conflict::Force : Conflict::Fail,
            .attempt = attempt.key_number,
            .attempt_number = attempt.number,
            .rounds = attempt.rounds,
            .earlier_sends = attempt.sends};
  call.idempotency_key = idempotency_key(call.receipt.id, receipt.identity().key_form,
                                         attempt.number == 0 ? Phase::Execution : Phase::Recovery);
  return call;
}

InvokeContext protected_context() {
  return InvokeContext::root().with_trace(InvokeContext::current().trace());
}

void report_inner_change(bool has_joined_the_scope) {
  Evidence* evidence = evidence_of(InvokeContext::current());
  if (!evidence) return;
  evidence->add_inner_change();
  if (!has_joined_the_scope) evidence->add_answer(Mark::Applied);
}

Sent send(OwnedTree& owned, Lock& lock, Receipt& receipt, const Definition& definition,
          const InvokeContext& context, Sender sender, const CancellationToken& signal) {
  if (!telemetry::exports_spans())
    return Round{owned, lock, receipt, definition, context}.run(sender, signal);
  ReceiptSpan span{owned, receipt, sends_an_undo(receipt.state()) ? Phase::Recovery : Phase::Execution};
  const InvokeContext traced = context.with_trace(InvokeContext::current().trace());
  const Sent sent = Round{owned, lock, receipt, definition, traced}.run(sender, signal);
  span.describe_end(sent.sends, sent.error);
  return sent;
}

}  // namespace ebb::ledger

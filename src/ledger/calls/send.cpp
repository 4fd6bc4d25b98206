#include "ledger/calls/send.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "context/sending.hpp"
#include "ledger/meters.hpp"
#include "ledger/owner/core.hpp"
#include "ledger/rules/attention.hpp"
#include "ledger/rules/plan.hpp"
#include "ledger/tree/storable.hpp"

namespace ebb::ledger {
namespace {

/// One round: the sends that follow one stored intent. It runs without the lock.
class Round {
 public:
  Round(OwnedTree& owned, const Receipt& receipt, const Change& change, const Call& call)
      : owned_{owned},
        receipt_{receipt},
        change_{change},
        call_{call},
        first_sent_{receipt.latest().started.at},
        in_doubt_{receipt.latest().outcome == Outcome::Unknown && !is_rearmed(receipt)} {}

  void run(const InvokeContext& context) {
    const ContextScope inside{context};
    try {
      do {
        context.cancellation().throw_if_cancelled();
        owned_.check_lease();
      } while (!send_once() && pause_for_retry(context.cancellation()));
    } catch (...) {
      stop(std::current_exception());
    }
  }

  /// Ends the round with an error that says nothing about any earlier send.
  void stop(std::exception_ptr error) {
    sent_.outcome = in_doubt_ ? Outcome::Unknown : Outcome::Failed;
    sent_.error = std::move(error);
  }

  /// Under the lock again.
  Sent record(Receipt& receipt) {
    Attempt& attempt = receipt.latest();
    attempt.outcome = sent_.outcome;
    attempt.ended = owned_.moment();
    attempt.sends += sent_.sends;
    attempt.doubted_at = std::max(attempt.doubted_at, doubted_at_);
    attempt.error = sent_.error ? std::optional{summarize(sent_.error)} : std::nullopt;
    if (receipt.record.order == 0) receipt.record.order = attempt.ended->step;
    if (in_doubt_ && sent_.outcome != Outcome::Unknown)
      receipt.record.audit.push_back(
          owned_.audit_line("resend", to_string(sent_.outcome), change_.idempotent));

    Tree& tree = owned_.tree();
    if (attempt.number == 0 && result_) {
      tree.keep(receipt, sent_.outcome == Outcome::Succeeded ? Slot::Output : Slot::RawResult, *result_);
    }
    tree.touch(receipt);
    if (!receipt.record.durable) owned_.core().unstored().remember(call_.receipt.id, receipt.payloads);
    // A repeat that was never sent, or failed plainly, adds nothing to what the next owner knows.
    if (sent_.outcome != Outcome::Unknown || doubted_at_) {
      owned_.save_outcome_soon(receipt, attempt.number);
    } else {
      owned_.save_soon();
    }
    return sent_;
  }

 private:
  /// True if no retry can change the outcome.
  bool send_once() {
    ++sent_.sends;
    const auto sending = std::make_shared<Sending>();
    sending->receipt_id = call_.receipt.id;
    sending->caller = caller_;
    sending->may_send = [&owner = owned_.owner()] { return !owner.fenced; };
    Value result;
    try {
      const ContextScope inside{InvokeContext::current().with_sending(sending, true)};
      result = change_.send(call_);
    } catch (...) {
      return classify(std::current_exception(), sending->evidence);
    }
    keep(result);
    return true;
  }

  void keep(const Value& result) {
    try {
      Value output = change_.keep ? change_.keep(call_, result) : result;
      require_within_limits(output, kMaxOutputBytes, "the output");
      result_ = std::move(output);
      sent_.outcome = Outcome::Succeeded;
      sent_.error = nullptr;
    } catch (...) {
      doubt();
      stop(std::current_exception());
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

  bool classify(const std::exception_ptr& thrown, const Evidence& evidence) {
    const Error error = Error::from(thrown);
    const bool refused = is_refusal(error);
    const bool is_unknown = evidence.judge(thrown, refused).is_unknown;
    if (refused && !is_unknown) {
      sent_.outcome = Outcome::Failed;
      sent_.refused = true;
      sent_.error = std::make_exception_ptr(
          EffectError{"EFFECT_REFUSED",
                      fmt::format("{} was refused: {}", call_.receipt.effect_id, error.message()),
                      {.data = error.data(), .cause = thrown}});
      return true;
    }
    if (is_unknown) doubt();
    stop(thrown);
    return false;
  }

  bool is_refusal(const Error& error) const {
    try {
      return change_.refused && change_.refused(call_, error);
    } catch (...) {
      return false;
    }
  }

  void doubt() {
    in_doubt_ = true;
    doubted_at_ = owned_.core().lease().latest_now();
  }

  bool pause_for_retry(const CancellationToken& cancellation) {
    if (!change_.retry || !may_send_again()) return false;
    const std::optional<Millis> pause = change_.retry(sent_.sends, Error::from(sent_.error));
    return pause && owned_.core().pause(*pause, cancellation) && may_send_again();
  }

  bool may_send_again() {
    if (in_doubt_ && !may_repeat(change_, first_sent_, owned_.core().lease().latest_now())) return false;
    const Lock lock = owned_.lock();
    return receipt_.record.recoverable || !receipt_.scope->is_rolled_back();
  }

  OwnedTree& owned_;
  const Receipt& receipt_;
  const Change& change_;
  const Call& call_;
  InvokeContext caller_ = InvokeContext::current();
  Time first_sent_;
  bool in_doubt_;
  std::optional<Time> doubted_at_;
  std::optional<Value> result_;
  Sent sent_;
};

}  // namespace

std::string idempotency_key(const std::string& receipt_id, Phase phase) {
  return receipt_id + (phase == Phase::Execution ? "-do" : "-undo");
}

Call call_for(const Tree& tree, const Receipt& receipt, Phase phase) {
  Call call{.input = receipt.payloads[Slot::Input].value_or(nullptr),
            .captured = receipt.payloads[Slot::Captured].value_or(nullptr),
            .output = receipt.payloads[Slot::Output].value_or(nullptr),
            .resource = receipt.record.resource,
            .receipt = tree.ref(receipt),
            .scope = tree.ref(*receipt.scope)};
  call.idempotency_key = idempotency_key(call.receipt.id, phase);
  return call;
}

bool may_repeat(const Change& change, Time since, Time now) {
  return !change.idempotent.empty() && now - since < change.idempotent_for;
}

InvokeContext protected_context() {
  return InvokeContext::root().with_trace(InvokeContext::current().trace());
}

Sent send(OwnedTree& owned, Lock& lock, Receipt& receipt, const Change& change, const Call& call,
          const InvokeContext& context) {
  Round round{owned, receipt, change, call};
  Attempt& attempt = receipt.latest();
  const bool was_unknown = attempt.outcome == Outcome::Unknown;
  attempt.outcome = Outcome::Running;
  attempt.owner = owned.owner().id;
  ++attempt.rounds;
  owned.tree().touch(receipt);
  try {
    owned.save(lock);
    const Unlocked unlocked{lock};
    round.run(context);
  } catch (...) {
    round.stop(std::current_exception());
  }

  Sent sent = round.record(receipt);
  count_action(call.receipt.effect_id, receipt.latest().number == 0 ? Phase::Execution : Phase::Recovery,
               sent.outcome);
  if (sent.outcome == Outcome::Unknown && !was_unknown) {
    const std::optional<Trouble> trouble = trouble_of(receipt);
    if (trouble) owned.flag(trouble->attention, trouble->reason);
    owned.core().log().warn("an outcome is unknown", Error::from(sent.error),
                            {{"effect", call.receipt.effect_id}, {"receipt", call.receipt.id}});
  }
  return sent;
}

}  // namespace ebb::ledger

#include "ledger/rules/transitions.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "ledger/rules/next.hpp"
#include "value/text.hpp"

namespace ebb::ledger {
namespace {

using enum ReceiptState;

/// What an event means for a receipt's state.
enum class Input : std::uint8_t {
  Send,
  SendUndo,
  Queue,
  Try,
  RetryAfterFailure,
  RetryAfterDoubt,
  Success,
  Failure,
  Refusal,
  Doubt,
  FoundMade,
  FoundNotMade,
  LateSuccess,
  LateDoubt,
  LateUndoSuccess,
  LateUndoDoubt,
  NoUndoNeeded,
  /// It can come in any state, and changes none.
  Remark
};

struct Transition {
  ReceiptState from;
  Input input;
  ReceiptState to;
};

constexpr auto kTransitions = std::to_array<Transition>({
    {Preparing, Input::Send, Executing},
    {Preparing, Input::Failure, Failed},
    {Preparing, Input::Queue, Queued},

    {Queued, Input::Try, Executing},

    {Executing, Input::Success, Made},
    {Executing, Input::Failure, Failed},
    {Executing, Input::Refusal, Failed},
    {Executing, Input::Doubt, Unknown},
    {Executing, Input::RetryAfterFailure, Executing},
    {Executing, Input::RetryAfterDoubt, Repeating},

    {Unknown, Input::Send, Repeating},
    {Unknown, Input::FoundMade, Made},
    {Unknown, Input::FoundNotMade, Failed},
    {Unknown, Input::LateSuccess, Made},
    {Unknown, Input::LateDoubt, Unknown},
    {Unknown, Input::NoUndoNeeded, Unneeded},

    // That a repeat fails says nothing of the send before it.
    {Repeating, Input::Success, Made},
    {Repeating, Input::Failure, Unknown},
    {Repeating, Input::Refusal, Failed},
    {Repeating, Input::Doubt, Unknown},
    {Repeating, Input::RetryAfterFailure, Repeating},
    {Repeating, Input::RetryAfterDoubt, Repeating},

    {Failed, Input::Try, Executing},
    {Failed, Input::LateSuccess, Made},
    {Failed, Input::LateDoubt, Unknown},

    {Made, Input::SendUndo, Undoing},
    {Made, Input::LateSuccess, Made},
    {Made, Input::LateDoubt, Made},
    {Made, Input::NoUndoNeeded, Unneeded},

    {Undoing, Input::Success, Undone},
    {Undoing, Input::Failure, UndoFailed},
    {Undoing, Input::Refusal, UndoFailed},
    {Undoing, Input::Doubt, UndoUnknown},
    {Undoing, Input::RetryAfterFailure, Undoing},
    {Undoing, Input::RetryAfterDoubt, RepeatingUndo},

    {UndoUnknown, Input::Send, RepeatingUndo},
    {UndoUnknown, Input::FoundMade, Undone},
    {UndoUnknown, Input::FoundNotMade, UndoFailed},
    {UndoUnknown, Input::LateSuccess, UndoOwed},
    {UndoUnknown, Input::LateDoubt, UndoOwed},
    {UndoUnknown, Input::LateUndoSuccess, Undone},
    {UndoUnknown, Input::LateUndoDoubt, UndoUnknown},
    {UndoUnknown, Input::NoUndoNeeded, Unneeded},

    {RepeatingUndo, Input::Success, Undone},
    {RepeatingUndo, Input::Failure, UndoUnknown},
    {RepeatingUndo, Input::Refusal, UndoFailed},
    {RepeatingUndo, Input::Doubt, UndoUnknown},
    {RepeatingUndo, Input::RetryAfterFailure, RepeatingUndo},
    {RepeatingUndo, Input::RetryAfterDoubt, RepeatingUndo},

    {UndoFailed, Input::SendUndo, Undoing},
    {UndoFailed, Input::LateSuccess, UndoFailed},
    {UndoFailed, Input::LateDoubt, UndoFailed},
    {UndoFailed, Input::LateUndoSuccess, Undone},
    {UndoFailed, Input::LateUndoDoubt, UndoUnknown},
    {UndoFailed, Input::NoUndoNeeded, Unneeded},

    {UndoOwed, Input::SendUndo, Undoing},
    {UndoOwed, Input::FoundMade, Undone},
    {UndoOwed, Input::FoundNotMade, UndoFailed},
    {UndoOwed, Input::LateSuccess, UndoOwed},
    {UndoOwed, Input::LateDoubt, UndoOwed},
    {UndoOwed, Input::NoUndoNeeded, Unneeded},

    {Undone, Input::LateSuccess, UndoOwed},
    {Undone, Input::LateDoubt, UndoOwed},

    {Unneeded, Input::LateSuccess, Unneeded},
    {Unneeded, Input::LateDoubt, Unneeded},
});

Input input_of(const ReceiptProgress&, const event::SendBegan&) { return Input::Send; }
Input input_of(const ReceiptProgress&, const event::UndoBegan&) { return Input::SendUndo; }
Input input_of(const ReceiptProgress&, const event::Queued&) { return Input::Queue; }
Input input_of(const ReceiptProgress&, const event::TryBegan&) { return Input::Try; }
Input input_of(const ReceiptProgress&, const event::OwnerLost&) { return Input::Doubt; }
Input input_of(const ReceiptProgress&, const event::UndoUnneeded&) { return Input::NoUndoNeeded; }
Input input_of(const ReceiptProgress&, const auto&) { return Input::Remark; }

Input input_of(const ReceiptProgress&, const event::SendRetried& retried) {
  return retried.last.outcome == Outcome::Unknown ? Input::RetryAfterDoubt : Input::RetryAfterFailure;
}

Input input_of(const ReceiptProgress& receipt, const event::SendEnded& ended) {
  if (ended.last.outcome == Outcome::Succeeded) return Input::Success;
  if (ended.last.outcome == Outcome::Unknown) return Input::Doubt;
  // A refusal speaks for the sends before it, but not for what they are known to have changed, nor for calls
  // that it did not get as far as.
  const Attempt& attempt = receipt.latest();
  const bool settles = ended.last.refused && !attempt.applied && ended.last.calls >= attempt.reach;
  return settles ? Input::Refusal : Input::Failure;
}

Input input_of(const ReceiptProgress&, const event::Settled& settled) {
  return settled.outcome == Outcome::Succeeded ? Input::FoundMade : Input::FoundNotMade;
}

Input input_of(const ReceiptProgress& receipt, const event::LateNews& news) {
  const Attempt& late = news.attempt;
  const Attempt& latest = receipt.latest();
  if (late.outcome == Outcome::Failed) {
    // It settles only the very round that it ended: a later send by someone else may have landed.
    const bool is_same_round = latest.number == late.number && latest.owner == late.owner &&
                               latest.rounds == late.rounds && latest.started.step == late.started.step;
    const bool is_unknown = receipt.state == Unknown || receipt.state == UndoUnknown;
    return is_same_round && is_unknown ? Input::FoundNotMade : Input::Remark;
  }
  const bool succeeded = late.outcome == Outcome::Succeeded;
  if (late.number == 0) return succeeded ? Input::LateSuccess : Input::LateDoubt;
  // An undo from before a late execution may have come too early to undo it.
  const bool still_counts = late.number >= receipt.owed_undo.value_or(0);
  if (!still_counts || (receipt.state != UndoUnknown && receipt.state != UndoFailed)) return Input::Remark;
  return succeeded ? Input::LateUndoSuccess : Input::LateUndoDoubt;
}

Input meaning_of(const ReceiptProgress& receipt, const ReceiptEvent& event) {
  return std::visit([&](const auto& happened) { return input_of(receipt, happened); }, event);
}

/// kTransitions, by state and then by input.
constexpr auto kNextStates = [] {
  constexpr auto kInputs = static_cast<std::size_t>(Input::Remark);
  constexpr auto kStates = static_cast<std::size_t>(Queued) + 1;
  std::array<std::array<std::optional<ReceiptState>, kInputs>, kStates> next{};
  for (const auto& [from, input, to] : kTransitions)
    next.at(static_cast<std::size_t>(from)).at(static_cast<std::size_t>(input)) = to;
  return next;
}();

std::optional<ReceiptState> follow(ReceiptState from, Input input) {
  if (input == Input::Remark) return from;
  return kNextStates.at(static_cast<std::size_t>(from)).at(static_cast<std::size_t>(input));
}

// These three bound what an undo that fails for weeks can add to a record.
constexpr std::size_t kUndosKept = 16;
constexpr std::size_t kOldMessageBytes = 80;
constexpr std::ptrdiff_t kVerificationsKept = 16;

void add_audit(std::vector<AuditLine>& audit, const Stamp& stamp, std::string action,
               std::string_view outcome, std::string reason) {
  const auto is_routine = [](const AuditLine& line) { return line.action == "verify"; };
  if (std::ranges::count_if(audit, is_routine) >= kVerificationsKept)
    audit.erase(std::ranges::find_if(audit, is_routine));
  audit.push_back(
      {stamp.moment, std::move(action), std::string{stamp.owner}, std::string{outcome}, std::move(reason)});
}

/// What each event records besides the new state, which the receipt has by now.
class ReceiptChange {
 public:
  ReceiptChange(ReceiptProgress& receipt, ReceiptState before, Input input, const Stamp& stamp)
      : receipt_{receipt}, before_{before}, input_{input}, stamp_{stamp} {}

  void operator()(const event::SendBegan&) {
    Attempt& attempt = receipt_.latest();
    attempt.outcome = Outcome::Running;
    attempt.owner = stamp_.owner;
    ++attempt.rounds;
    receipt_.conflict.reset();
    receipt_.handler_missing = false;
  }

  void operator()(const event::UndoBegan&) {
    if (before_ != UndoOwed) add_undo();
    (*this)(event::SendBegan{});
  }

  void operator()(const event::Queued&) {
    receipt_.queued.emplace();
    receipt_.execution.outcome = Outcome::Queued;
  }

  void operator()(const event::TryBegan&) {
    (*this)(event::SendBegan{});
    Attempt& execution = receipt_.execution;
    receipt_.queued = Queueing{stamp_.moment, execution.rounds};
    if (before_ == Failed) ++execution.key_number;
    execution.applied = false;
    execution.reach = 0;
  }

  void operator()(const event::SendRetried& retried) {
    Attempt& attempt = count_send(retried.last);
    const bool all_failed = receipt_.state == Executing || receipt_.state == Undoing;
    if (all_failed && !attempt.keeps_key_number) ++attempt.key_number;
  }

  void operator()(const event::SendEnded& ended) {
    count_send(ended.last);
    end_attempt(ended.last.error);
    const Outcome outcome = receipt_.latest().outcome;
    const bool was_repeat = before_ == Repeating || before_ == RepeatingUndo;
    if (was_repeat && outcome != Outcome::Unknown) audit("resend", outcome, std::string{ended.idempotent});

    const bool may_be_settled = ended.can_be_verified || !ended.idempotent.empty();
    if (is_tried_again() || (outcome == Outcome::Unknown && may_be_settled)) {
      back_off(ended.last.pace);
    } else {
      receipt_.backoff.reset();
    }
    // Another send would only be refused again.
    if (ended.last.refused && (was_repeat || is_tried_again())) receipt_.left_to = LeftTo::Person;
    if (receipt_.queued && outcome != Outcome::Succeeded && ended.last.has_inner_change)
      receipt_.left_to = LeftTo::Person;
  }

  void operator()(const event::OwnerLost&) {
    receipt_.latest().doubted_at = stamp_.at_the_latest;
    end_attempt(ErrorSummary{"EFFECT_OUTCOME_AMBIGUOUS", "its process was lost during the call"});
  }

  void operator()(const event::Settled& settled) {
    set_outcome(std::nullopt);
    audit(settled.action, settled.outcome, settled.reason);
    std::optional<Backoff> backoff = receipt_.backoff;
    reconsider();
    // To learn that it did not land is no progress, so the worker's tries go on counting.
    if (backoff && is_tried_again() && settled.action == "verify") {
      backoff->length = {};
      receipt_.backoff = backoff;
    }
  }

  void operator()(const event::LateNews& news) {
    const Attempt& late = news.attempt;
    audit("late_news", late.outcome,
          fmt::format("{} reports on its {}", late.owner, late.number == 0 ? "execution" : "recovery"));
    if (input_ == Input::Remark) return;
    if (input_ == Input::LateSuccess || input_ == Input::LateDoubt) {
      take_late_execution(late);
      receipt_.superseded = news.superseded || (receipt_.queued && is_one_of_two_tries(late));
    } else {
      take_late_outcome(late);
    }
    receipt_.forced.reset();
    reconsider();
  }

  void operator()(const event::UndoUnneeded& unneeded) {
    add_audit(receipt_.audit, stamp_, "unneeded", "", unneeded.reason);
    receipt_.handler_missing = false;
    reconsider();
  }

  void operator()(const event::UndoRequested& requested) {
    receipt_.left_to = LeftTo::Worker;
    receipt_.forced = requested.forced ? std::optional{stamp_.moment.at} : std::nullopt;
  }

  void operator()(const event::Postponed& postponed) {
    if (postponed.error) receipt_.latest().error = postponed.error;
    back_off_further(postponed.pace, postponed.at_the_latest);
  }

  void operator()(const event::ConflictFound& found) {
    receipt_.conflict = found.with;
    receipt_.left_to = found.may_pass ? LeftTo::Worker : LeftTo::Person;
    back_off_further({});
  }

  void operator()(const event::OutputCorrected& corrected) {
    audit("reconcile", Outcome::Succeeded, corrected.reason);
    reconsider();
  }

  void operator()(const event::ClockWentBack&) {
    if (receipt_.backoff) receipt_.backoff->since = std::min(receipt_.backoff->since, stamp_.moment.at);
    for (Attempt* attempt : {&receipt_.execution, &receipt_.latest()}) {
      if (attempt->doubted_at > stamp_.at_the_latest) attempt->doubted_at = stamp_.at_the_latest;
    }
  }

  void operator()(const event::TryRequested&) { reconsider(); }
  void operator()(const event::UndoDeferred&) { receipt_.undo_deferred = true; }
  void operator()(const event::LeftToPerson&) { receipt_.left_to = LeftTo::Person; }
  void operator()(const event::Dismissed&) { receipt_.left_to = LeftTo::Nobody; }
  void operator()(const event::HandlerSought& sought) { receipt_.handler_missing = !sought.found; }
  void operator()(const event::PayloadNotStored&) { receipt_.durable = false; }
  void operator()(const event::Audited& line) {
    add_audit(receipt_.audit, stamp_, line.action, "", line.reason);
  }

 private:
  /// It has failed, and that is not the end of it.
  bool is_tried_again() const { return receipt_.state == UndoFailed || receipt_.is_unsent(); }

  /// For a queued action: the late try may have landed, and so may another.
  bool is_one_of_two_tries(const Attempt& late) const {
    return receipt_.superseded || (before_ != Failed && late.rounds < receipt_.queued.value().first_round);
  }

  void add_undo() {
    std::vector<Attempt>& undos = receipt_.undos;
    Attempt next{.number = receipt_.latest().number + 1, .started = stamp_.moment};
    if (!undos.empty()) {
      const Attempt& last = undos.back();
      next.keeps_key_number = last.keeps_key_number || last.outcome != Outcome::Failed;
      next.key_number = last.key_number + (next.keeps_key_number ? 0 : 1);
    }
    if (undos.size() >= kUndosKept) undos.erase(undos.begin() + 1);
    undos.push_back(std::move(next));
  }

  Attempt& count_send(const SendReport& report) {
    Attempt& attempt = receipt_.latest();
    attempt.sends += report.was_sent ? 1 : 0;
    attempt.applied = attempt.applied || report.applied;
    if (report.outcome == Outcome::Unknown) {
      attempt.doubted_at = stamp_.at_the_latest;
      attempt.reach = std::max(attempt.reach, report.calls);
    }
    return attempt;
  }

  void end_attempt(std::optional<ErrorSummary> error) {
    set_outcome(std::move(error));
    receipt_.latest().ended = stamp_.moment;
    if (!receipt_.place) receipt_.place = stamp_.moment.step;
  }

  /// The latest attempt's outcome follows from the state.
  void set_outcome(std::optional<ErrorSummary> error) {
    const ReceiptState state = receipt_.state;
    Attempt& attempt = receipt_.latest();
    attempt.outcome = state == Made || state == Undone         ? Outcome::Succeeded
                      : state == Failed || state == UndoFailed ? Outcome::Failed
                                                               : Outcome::Unknown;
    attempt.error = std::move(error);
    shorten_error_of_previous_undo();
  }

  /// Not while the next undo is under way: until that has an outcome, this error is why it is listed.
  void shorten_error_of_previous_undo() {
    if (receipt_.undos.size() < 2) return;
    std::optional<ErrorSummary>& error = receipt_.undos[receipt_.undos.size() - 2].error;
    if (error) error->message.resize(cut_utf8(error->message, kOldMessageBytes).size());
  }

  void take_late_outcome(const Attempt& late) {
    set_outcome(late.error);
    Attempt& attempt = receipt_.latest();
    attempt.doubted_at = std::max(attempt.doubted_at, late.doubted_at);
    attempt.applied = attempt.applied || late.applied;
    attempt.reach = std::max(attempt.reach, late.reach);
    if (before_ == UndoFailed) attempt.key_number = late.key_number;
  }

  void take_late_execution(const Attempt& late) {
    Attempt& execution = receipt_.execution;
    execution.doubted_at = std::max(execution.doubted_at, late.doubted_at);
    execution.applied = execution.applied || late.applied;
    execution.reach = std::max(execution.reach, late.reach);
    if (execution.outcome != Outcome::Succeeded) {
      execution.outcome = late.outcome;
      execution.error = late.error;
    }
    if (receipt_.state != UndoOwed || before_ == UndoOwed) return;
    add_undo();
    set_outcome(ErrorSummary{"EFFECT_OUTCOME_AMBIGUOUS", "a late send may have landed after its undo"});
    receipt_.owed_undo = receipt_.latest().number;
  }

  void back_off(const Pace& pace, std::optional<Time> at_the_latest = {}) {
    const Time now = stamp_.moment.at;
    const std::int64_t tries = receipt_.backoff ? receipt_.backoff->tries + 1 : 1;
    Millis length = std::min(kFirstBackoff * (1 << std::min<std::int64_t>(tries - 1, 5)), kLongestBackoff);
    if (at_the_latest) length = std::clamp(*at_the_latest - now, Millis{}, length);
    if (pace.retry_after) {
      const Millis slack = stamp_.at_the_latest - now;
      length = std::max(length, std::min(*pace.retry_after, kLongestRetryAfter) + slack);
    }
    receipt_.backoff = Backoff{tries, now, length, pace.hung};
  }

  /// A caller may look at a receipt during a Retry-After. Only a new answer to a send ends that early.
  void back_off_further(const Pace& pace, std::optional<Time> at_the_latest = {}) {
    const Time now = stamp_.moment.at;
    const Millis left = ready_at(receipt_, now) - now;
    back_off(pace, at_the_latest);
    receipt_.backoff->length = std::max(receipt_.backoff->length, left);
  }

  /// A new fact is worth a new look, by the worker and by people.
  void reconsider() {
    receipt_.left_to = LeftTo::Worker;
    receipt_.backoff.reset();
    receipt_.conflict.reset();
  }

  void audit(std::string action, Outcome outcome, std::string reason) {
    add_audit(receipt_.audit, stamp_, std::move(action), to_string(outcome), std::move(reason));
  }

  ReceiptProgress& receipt_;
  ReceiptState before_;
  Input input_;
  const Stamp& stamp_;
};

RunProgress& run_of(ScopeProgress& scope) { return scope.run ? *scope.run : scope.run.emplace(); }

void set_listing(ScopeProgress& scope, const event::RunListed& listed) {
  run_of(scope).listing = listed.listing;
  run_of(scope).reason = listed.reason;
}

}  // namespace

std::optional<ReceiptState> state_after(const ReceiptProgress& receipt, const ReceiptEvent& event) {
  return follow(receipt.state, meaning_of(receipt, event));
}

ReceiptProgress apply_event(ReceiptProgress receipt, const ReceiptEvent& event, const Stamp& stamp) {
  const Input input = meaning_of(receipt, event);
  const ReceiptState before = std::exchange(receipt.state, follow(receipt.state, input).value());
  std::visit(ReceiptChange{receipt, before, input, stamp}, event);
  return receipt;
}

bool is_sending(ReceiptState state) {
  return state == Executing || state == Repeating || state == Undoing || state == RepeatingUndo;
}

ReceiptProgress before_send(ReceiptProgress receipt) {
  Attempt& attempt = receipt.latest();
  const bool is_owed = receipt.state == Undoing && receipt.owed_undo == attempt.number;
  const bool is_repeat = (receipt.state == Repeating || receipt.state == RepeatingUndo) && attempt.ended;
  if (is_owed || is_repeat) {
    receipt.state = is_owed ? UndoOwed : attempt.number == 0 ? Unknown : UndoUnknown;
    attempt.outcome = Outcome::Unknown;
    --attempt.rounds;
  } else if (receipt.state == Undoing || receipt.state == RepeatingUndo) {
    receipt.undos.pop_back();
    receipt.state = receipt.undos.empty() ? Made : UndoFailed;
  } else if (receipt.state == Executing && receipt.queued && attempt.ended) {
    receipt.state = Failed;
    attempt.outcome = Outcome::Failed;
    --attempt.rounds;
  }
  return receipt;
}

std::optional<ScopeStatus> status_after(const ScopeIdentity& identity, const ScopeProgress& scope,
                                        const ScopeEvent& event) {
  using enum ScopeStatus;
  const ScopeStatus status = scope.status;
  if (std::holds_alternative<event::BodyEnded>(event)) return status == Open ? Closed : status;
  if (std::holds_alternative<event::RollbackBegan>(event)) return RollingBack;
  if (std::holds_alternative<event::Dismissed>(event)) return status == RollingBack ? Completed : status;
  if (std::holds_alternative<event::Reopened>(event))
    return status == Closed ? std::optional{Open} : std::nullopt;
  if (std::holds_alternative<event::RollbackEnded>(event))
    return status == RollingBack ? std::optional{Completed} : std::nullopt;
  if (std::holds_alternative<event::Abandoned>(event)) {
    if (scope.exited) return std::nullopt;
    if (status == Open) return identity.is_automatic() ? RollingBack : Closed;
  }
  return status;
}

ScopeProgress apply_event(const ScopeIdentity& identity, ScopeProgress scope, const ScopeEvent& event,
                          const Stamp& stamp) {
  const ScopeStatus before = std::exchange(scope.status, status_after(identity, scope, event).value());
  if (std::holds_alternative<event::BodyEnded>(event)) {
    if (!scope.exited) scope.exited = stamp.moment;
  } else if (const auto* failed = std::get_if<event::BodyFailed>(&event)) {
    scope.failure = failed->error;
  } else if (std::holds_alternative<event::Reopened>(event)) {
    scope.exited.reset();
    scope.interrupted = false;
  } else if (std::holds_alternative<event::RollbackBegan>(event)) {
    if (!scope.rollback_started) scope.rollback_started = stamp.moment;
    if (scope.run && scope.run->listing == RunListing::Missing) set_listing(scope, {RunListing::None});
  } else if (std::holds_alternative<event::RollbackEnded>(event)) {
    scope.rollback_ended = stamp.moment;
  } else if (const auto* abandoned = std::get_if<event::Abandoned>(&event)) {
    scope.exited = stamp.moment;
    scope.interrupted = before == ScopeStatus::Open && identity.kind == ScopeKind::Passive;
    add_audit(scope.audit, stamp, abandoned->action, "", abandoned->reason);
  } else if (const auto* audited = std::get_if<event::Audited>(&event)) {
    add_audit(scope.audit, stamp, audited->action, "", audited->reason);
  } else if (const auto* news = std::get_if<event::NewsRead>(&event)) {
    scope.news_read = news->count;
  } else if (const auto* named = std::get_if<event::JournalNamed>(&event)) {
    run_of(scope).journal = named->journal;
  } else if (const auto* listed = std::get_if<event::RunListed>(&event)) {
    set_listing(scope, *listed);
  } else if (const auto* retry = std::get_if<event::RetryAllowed>(&event)) {
    run_of(scope).retried = stamp.moment.step;
    add_audit(scope.audit, stamp, "retry", "", retry->reason);
  }
  return scope;
}

}  // namespace ebb::ledger

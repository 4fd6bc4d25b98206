#include "ledger/rules/next.hpp"

#include <algorithm>

namespace ebb::ledger {
namespace {

bool is_undo_wanted(const Facts& facts) {
  return facts.rolled_back || facts.request || facts.progress.owed_undo || facts.progress.undo_deferred;
}

bool is_forced(const Facts& facts) {
  return facts.request ? facts.request->forced : facts.progress.forced.has_value();
}

Next next_if_it_may_stand(const Facts& facts) {
  if (facts.progress.conflict) return Next::Conflict;
  if (facts.progress.superseded) return Next::MadeTwice;
  return facts.interrupted ? Next::Interrupted : Next::Nothing;
}

Next next_to_undo_it(const Facts& facts) {
  const ReceiptProgress& progress = facts.progress;
  if (!facts.identity.recoverable) return Next::Irreversible;
  if (!facts.has_input || !facts.has_output) return progress.durable ? Next::Expired : Next::NotStored;

  const bool forced = is_forced(facts);
  if (facts.is_overtaken && !forced) return Next::Conflict;
  if (progress.left_to == LeftTo::Person) {
    if (progress.state == ReceiptState::UndoOwed && !progress.conflict) return Next::Reconcile;
    // A caller's request is a new try.
    if (!facts.request) return progress.conflict ? Next::Conflict : Next::UndoRefused;
  }
  const bool jumps_the_order = facts.request && facts.request->is_alone && forced;
  if (facts.is_held_back && !jumps_the_order) return Next::AwaitLaterUnit;
  // Whoever undoes one receipt by itself has chosen the order.
  const bool is_by_itself = facts.request && facts.request->is_alone && !facts.rolled_back;
  return facts.is_overwritten && !forced && !is_by_itself ? Next::Conflict : Next::Undo;
}

Next next_to_send_it(const Facts& facts) {
  if (facts.rolled_back) return Next::Nothing;
  if (facts.undecided) return Next::AwaitBoundary;
  if (!facts.has_input) return Next::Expired;
  return facts.progress.left_to == LeftTo::Person ? Next::SendRefused : Next::SendQueued;
}

Next next_of(const Facts& facts) {
  using enum ReceiptState;
  if (facts.progress.is_unsent()) return next_to_send_it(facts);
  if (facts.progress.queued && facts.progress.state == Made)
    return facts.progress.superseded ? Next::MadeTwice : Next::Nothing;
  switch (facts.progress.state) {
    case Preparing:
    case Executing:
    case Repeating:
    case Undoing:
    case RepeatingUndo:
      return Next::AwaitSend;
    case Unknown:
    case UndoUnknown:
      return facts.progress.left_to == LeftTo::Worker ? Next::Settle : Next::Reconcile;
    case Made:
    case UndoFailed:
    case UndoOwed:
      return is_undo_wanted(facts) ? next_to_undo_it(facts) : next_if_it_may_stand(facts);
    case Undone:
      return facts.progress.conflict && facts.progress.left_to != LeftTo::Nobody ? Next::Conflict
                                                                                 : Next::Nothing;
    case Queued:
    case Failed:
    case Unneeded:
      break;
  }
  return Next::Nothing;
}

/// The author's word that a repeat is harmless counts from the first send.
bool is_still_idempotent(const Change& change, Moment first_send, Time now) {
  return !change.idempotent.empty() && now - first_send.at < change.idempotent_for;
}

Way way_to_settle(const Facts& facts, const Definition& definition, Time now) {
  const bool of_undo = facts.progress.state == ReceiptState::UndoUnknown;
  if (!facts.has_input || (of_undo && !facts.has_output)) return Way::AskPerson;
  if ((of_undo ? definition.recover : definition.execute).verify) return Way::Verify;
  if (!may_send_again(facts, definition, true, now)) return Way::AskPerson;
  // A repeat lands now, not when the first send did. That matters to an undo, and to a write with a capture.
  if (!of_undo && !facts.has_capture) return Way::SendAgain;
  if (of_undo && facts.is_overtaken && !is_forced(facts)) return Way::ListConflict;
  if (facts.is_held_back) return Way::AwaitLaterUnit;
  return facts.is_overwritten && !is_forced(facts) ? Way::ListConflict : Way::SendAgain;
}

}  // namespace

Due due_next(const Facts& facts) {
  const Next next = next_of(facts);
  const bool wants_nobody = next == Next::Nothing || next == Next::AwaitSend || next == Next::AwaitBoundary;
  if (wants_nobody || facts.progress.left_to == LeftTo::Nobody) return {next, LeftTo::Nobody};
  const bool is_workers =
      next == Next::SendQueued || next == Next::Settle || next == Next::Undo || next == Next::AwaitLaterUnit;
  return {next, is_workers ? LeftTo::Worker : LeftTo::Person};
}

Way way_to(const Facts& facts, const Definition& definition, Time earliest, Time latest) {
  const ReceiptProgress& progress = facts.progress;
  if (needs_no_undo(facts, definition)) return Way::NoUndoNeeded;
  if (progress.state == ReceiptState::Unknown || progress.state == ReceiptState::UndoUnknown)
    return way_to_settle(facts, definition, latest);
  if (progress.state == ReceiptState::UndoOwed &&
      !is_still_idempotent(definition.recover, progress.undos.front().started, latest)) {
    return Way::AskPerson;
  }
  return slow_send_ends(progress.execution, definition.execute) > earliest ? Way::AwaitSlowSend
                                                                           : Way::SendUndo;
}

bool needs_no_undo(const Facts& facts, const Definition& definition) {
  using enum ReceiptState;
  const ReceiptState state = facts.progress.state;
  const bool is_left =
      state == Unknown || state == Made || state == UndoUnknown || state == UndoFailed || state == UndoOwed;
  return !definition.unneeded.empty() && !facts.progress.queued && is_left &&
         (is_undo_wanted(facts) || !facts.progress.undos.empty());
}

bool may_send_again(const Facts& facts, const Definition& definition, bool in_doubt, Time now) {
  const Attempt& attempt = facts.progress.latest();
  const bool is_undo = attempt.number > 0;
  const Moment first_send = facts.progress.queued.value_or(Queueing{}).tried.value_or(attempt.started);
  if (in_doubt && !is_still_idempotent(is_undo ? definition.recover : definition.execute, first_send, now))
    return false;
  if (is_undo) return true;
  // Once a rollback has begun, only a change that can be taken back is worth making.
  const bool has_undo = facts.identity.recoverable && definition.unneeded.empty();
  return !facts.progress.superseded && (has_undo || !facts.rolled_back);
}

std::optional<Time> slow_send_ends(const Attempt& attempt, const Change& change) {
  if (!change.verify || !attempt.doubted_at) return std::nullopt;
  return *attempt.doubted_at + change.verify_after;
}

Time ready_at(const ReceiptProgress& progress, Time now) {
  return progress.backoff ? std::min(progress.backoff->since, now) + progress.backoff->length : now;
}

bool holds_back(const Facts& later, const Facts& earlier, Bond bond) {
  if (later.progress.left_to == LeftTo::Nobody) return false;
  if (bond == Bond::StrictOrder && !later.rolled_back) return false;
  switch (next_of(later)) {
    case Next::AwaitSend:
    case Next::Settle:
    case Next::Reconcile:
    case Next::Undo:
    case Next::AwaitLaterUnit:
      return true;
    case Next::Conflict:
      return later.rolled_back && later.progress.state != ReceiptState::Undone;
    case Next::Nothing:
      // Should its boundary fail, its undo would bring back what the earlier one had taken away.
      return is_kept_over_it(later) && later.undecided &&
             (earlier.rolled_back || earlier.progress.latest().outcome == Outcome::Unknown);
    default:
      return false;
  }
}

bool is_kept_over_it(const Facts& later) {
  const ReceiptState state = later.progress.state;
  return (state == ReceiptState::Made || state == ReceiptState::UndoFailed) && later.identity.recoverable &&
         !is_undo_wanted(later);
}

bool may_stand(const Facts& facts) {
  using enum ReceiptState;
  if (facts.progress.is_unsent()) return !facts.rolled_back && facts.progress.left_to != LeftTo::Nobody;
  const ReceiptState state = facts.progress.state;
  return state != Preparing && state != Failed && state != Undone && state != Unneeded;
}

bool may_correct_output(const Facts& facts) {
  const auto vouched = [](const AuditLine& line) {
    return line.action == "reconcile" && line.outcome == "succeeded";
  };
  const ReceiptProgress& progress = facts.progress;
  return progress.state == ReceiptState::UndoFailed && !progress.owed_undo && facts.has_output &&
         std::ranges::any_of(progress.audit, vouched);
}

}  // namespace ebb::ledger

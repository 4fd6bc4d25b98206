#include "ledger/calls/settle.hpp"

#include "context/span.hpp"
#include "ledger/calls/conflicts.hpp"
#include "ledger/calls/position.hpp"
#include "ledger/tree/attention.hpp"
#include "ledger/tree/storable.hpp"

namespace ebb::ledger {
namespace {

struct Answer {
  Finding finding{};
  event::Postponed if_inconclusive{};
  std::size_t requests = 0;
  bool failed_in_a_lapse = false;
};

Answer ask_the_other_side(OwnedTree& owned, const Change& change, const Call& call) {
  telemetry::Span span{"verify", call.receipt.effect_id, {.trace_id = owned.origin().trace_id}};
  span.set("ebb.receipt.id", call.receipt.id);
  const OutgoingCall outgoing{owned, call, protected_context(), OutgoingCall::Kind::Verification};
  Answer answer;
  std::exception_ptr thrown;
  try {
    Finding finding = change.verify(call);
    require_within_limits(finding.output, kMaxOutputBytes, "the output");
    answer.finding = std::move(finding);
  } catch (...) {
    thrown = std::current_exception();
    span.fail(thrown);
    answer.failed_in_a_lapse = outgoing.met_a_lapse();
    const ErrorSummary error = summarize(thrown);
    answer.if_inconclusive.error = {error.code, "verify failed: " + error.message};
  }
  const Evidence::Judgement judgement = outgoing.judge(thrown, false);
  answer.if_inconclusive.pace = outgoing.pace(thrown ? Error::from(thrown).code() : "", judgement);
  answer.requests = judgement.requests;
  return answer;
}

std::size_t verify(OwnedTree& owned, Lock& lock, Receipt& receipt, const Change& change, Sender sender) {
  const Call call = call_for(owned.tree(), receipt);
  const Time asked = owned.core().now();
  Answer answer;
  {
    const Unlocked unlocked{lock};
    answer = ask_the_other_side(owned, change, call);
  }
  const Outcome outcome = answer.finding.outcome;
  const std::optional<Time> provable = slow_send_ends(receipt.progress().latest(), change);
  if (outcome != Outcome::Succeeded && outcome != Outcome::Failed) {
    owned.record(receipt, answer.if_inconclusive);
  } else if (outcome == Outcome::Failed && provable > asked) {
    owned.record(receipt, event::Postponed{.at_the_latest = provable});
  } else {
    if (outcome == Outcome::Succeeded && receipt.state() == ReceiptState::Unknown)
      owned.tree().keep(receipt, Slot::Output, answer.finding.output);
    owned.record(receipt, event::Settled{outcome, "verify", "the other side was asked"});
  }
  if (sender == Sender::Caller && answer.failed_in_a_lapse) interrupt_run(owned);
  return answer.requests;
}

/// The actions that a repeated executor calls join its scope, as those of the first send did, or are refused
/// if that has ended. In a scope of their own, no rollback would reach them.
InvokeContext context_of_repeat(OwnedTree& owned, Receipt& receipt) {
  const bool was_in_no_scope = receipt.state() == ReceiptState::UndoUnknown || receipt.progress().queued ||
                               receipt.scope().identity().kind == ScopeKind::Implicit;
  if (was_in_no_scope) return protected_context();
  const auto position = std::make_shared<Position>(Position{.owned = owned.shared_from_this(),
                                                            .scope = &receipt.scope(),
                                                            .inside_action = true,
                                                            .key = receipt.identity().name});
  if (owned.tree().root().identity().kind == ScopeKind::Run) {
    // They replay from their receipts, and nothing inside an action suspends.
    position->run = std::make_shared<RunHooks>(
        RunHooks{.is_suspension = [](const std::exception_ptr&) { return false; }});
  }
  return protected_context().with_boundary(position);
}

std::size_t send_again(OwnedTree& owned, Lock& lock, Receipt& receipt, const Definition& definition,
                       Sender sender) {
  if (!is_clear_of_conflicts(owned, lock, receipt, definition)) return 0;
  const Sent sent = send(owned, lock, receipt, definition, context_of_repeat(owned, receipt), sender);
  const bool needs_an_open_scope = receipt.progress().latest().outcome == Outcome::Unknown &&
                                   Error::from(sent.error).code() == "EFFECT_SCOPE_TERMINAL";
  if (needs_an_open_scope) owned.record(receipt, event::LeftToPerson{});
  return sent.requests;
}

}  // namespace

std::size_t try_to_settle(OwnedTree& owned, Lock& lock, Receipt& receipt, const Definition& definition,
                          Sender sender) {
  const Busy busy{owned, receipt};
  const auto [earliest, latest] = owned.core().lease().store_time();
  switch (way_to(owned.tree().facts(receipt), definition, earliest, latest)) {
    case Way::Verify:
      return verify(owned, lock, receipt,
                    receipt.state() == ReceiptState::Unknown ? definition.execute : definition.recover,
                    sender);
    case Way::SendAgain:
      return send_again(owned, lock, receipt, definition, sender);
    case Way::AwaitLaterUnit:
      owned.record(receipt, event::Postponed{});
      return 0;
    case Way::ListConflict:
      owned.record(receipt, event::ConflictFound{storable_text(conflict_within(owned.tree(), receipt))});
      return 0;
    case Way::NoUndoNeeded:
      record_unneeded_undo(owned, receipt, definition);
      return 0;
    default:
      owned.record(receipt, event::LeftToPerson{});
      return 0;
  }
}

void record_unneeded_undo(OwnedTree& owned, Receipt& receipt, const Definition& definition) {
  owned.record(receipt, event::UndoUnneeded{storable_text(definition.unneeded)});
}

}  // namespace ebb::ledger

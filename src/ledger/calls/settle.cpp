#include "ledger/calls/settle.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "ledger/calls/lookup.hpp"
#include "ledger/calls/position.hpp"
#include "ledger/calls/send.hpp"
#include "ledger/rules/attention.hpp"
#include "ledger/rules/plan.hpp"
#include "ledger/tree/ids.hpp"
#include "ledger/tree/storable.hpp"

namespace ebb::ledger {
namespace {

void conclude(OwnedTree& owned, Receipt& receipt, Attempt& attempt, const Finding& finding,
              std::string action, std::string_view reason) {
  attempt.outcome = finding.outcome;
  attempt.error.reset();
  if (attempt.number == 0 && finding.outcome == Outcome::Succeeded)
    owned.tree().keep(receipt, Slot::Output, finding.output);
  receipt.record.audit.push_back(owned.audit_line(std::move(action), to_string(finding.outcome), reason));
  receipt.reconsider();
  owned.tree().touch(receipt);
  owned.save_soon();
}

void verify(OwnedTree& owned, Lock& lock, Receipt& receipt, const Change& change, const Call& call) {
  const Time asked = owned.core().now();
  Finding finding;
  try {
    const Unlocked unlocked{lock};
    const ContextScope inside{protected_context()};
    finding = change.verify(call);
    require_within_limits(finding.output, kMaxOutputBytes, "the output");
  } catch (...) {
    const ErrorSummary error = summarize(std::current_exception());
    receipt.latest().error = {error.code, "verify failed: " + error.message};
    owned.tree().touch(receipt);
    return;
  }
  const Time provable = receipt.latest().doubted_at.value_or(asked) + change.verify_after;
  if (finding.outcome == Outcome::Failed && asked < provable) {
    receipt.waits_until = provable;
  } else if (finding.outcome == Outcome::Succeeded || finding.outcome == Outcome::Failed) {
    conclude(owned, receipt, receipt.latest(), finding, "verify", "the other side was asked");
  }
}

/// The actions that a repeated executor calls join its scope, as those of the first send did, or are refused
/// if that has ended. In a scope of their own, no rollback would reach them.
InvokeContext context_of_repeat(OwnedTree& owned, Receipt& receipt, Phase phase) {
  if (phase == Phase::Recovery || receipt.scope->record.kind == ScopeKind::Implicit)
    return protected_context();
  const auto position = std::make_shared<Position>(Position{.owned = owned.shared_from_this(),
                                                            .scope = receipt.scope,
                                                            .inside_action = true,
                                                            .key = receipt.record.name});
  if (owned.tree().root().record.kind == ScopeKind::Run) {
    // They replay from their receipts, and nothing inside an action suspends.
    position->run = std::make_shared<IsSuspension>([](const std::exception_ptr&) { return false; });
  }
  return protected_context().with_boundary(position);
}

void send_again(OwnedTree& owned, Lock& lock, Receipt& receipt, const Change& change, const Call& call,
                Phase phase) {
  const Sent sent = send(owned, lock, receipt, change, call, context_of_repeat(owned, receipt, phase));
  const bool undo_was_refused = phase == Phase::Recovery && sent.refused;
  const bool needs_an_open_scope =
      sent.outcome == Outcome::Unknown && Error::from(sent.error).code() == "EFFECT_SCOPE_TERMINAL";
  receipt.record.needs_person = undo_was_refused || needs_an_open_scope;
}

[[noreturn]] void refuse_reconciliation(const std::string& why) {
  throw EffectError{"EFFECT_OUTCOME_AMBIGUOUS", why};
}

void check_resolution(const Resolution& resolution) {
  if (resolution.outcome != Outcome::Succeeded && resolution.outcome != Outcome::Failed) {
    refuse_reconciliation("a reconciliation's outcome must be succeeded or failed");
  }
  if (resolution.outcome == Outcome::Failed && !resolution.output.is_null())
    refuse_reconciliation("a reconciliation's output goes only with the outcome succeeded");
  try {
    require_within_limits(resolution.output, kMaxOutputBytes, "the output");
  } catch (const EffectError& error) {
    refuse_reconciliation(error.message());
  }
  if (!is_storable(resolution.output))
    refuse_reconciliation("a reconciliation's output must be data, not a stream");
}

void dismiss_scope(OwnedTree& owned, Scope& scope) {
  for (const auto& [receipt, nested] : scope.units) {
    if (nested) {
      dismiss_scope(owned, *nested);
    } else if (trouble_of(*receipt)) {
      receipt->record.dismissed = true;
      owned.tree().touch(*receipt);
    }
  }
  if (scope.record.status == ScopeStatus::RollingBack && !scope.running_pass) {
    scope.record.status = ScopeStatus::Completed;
    owned.tree().touch(scope);
  }
}

/// A log that cannot be read takes no audit line, so the reason goes into the head.
void dismiss_unreadable(Core& core, const std::string& tree, std::string_view reason) {
  const std::string owner = core.lease().owner()->id;
  core.wind_up();
  if (core.store().claim(owner, tree) != ClaimResult::Claimed) {
    throw EffectError{
        "EFFECT_SCOPE_BUSY",
        fmt::format("a live process is working on scope {}; try again when it has finished", tree)};
  }
  core.store().give_up(owner, tree,
                       {.reason = storable_text(fmt::format("unreadable, and dismissed: {}", reason))});
}

}  // namespace

void try_to_settle(OwnedTree& owned, Lock& lock, Receipt& receipt, const Definition& definition) {
  const Attempt& attempt = receipt.latest();
  if (receipt.busy || attempt.outcome != Outcome::Unknown || is_rearmed(receipt)) return;
  const Busy busy{owned, receipt};
  const Phase phase = attempt.number == 0 ? Phase::Execution : Phase::Recovery;
  const Change& change = phase == Phase::Execution ? definition.execute : definition.recover;
  const Call call = call_for(owned.tree(), receipt, phase);
  const bool has_payloads =
      phase == Phase::Execution ? receipt.payloads[Slot::Input].has_value() : has_envelope(receipt);
  const bool could_never_be_undone = !receipt.record.recoverable && receipt.scope->is_rolled_back();

  receipt.waits_until.reset();
  if (has_payloads && change.verify) {
    verify(owned, lock, receipt, change, call);
  } else if (has_payloads && !could_never_be_undone &&
             may_repeat(change, attempt.started.at, owned.core().lease().latest_now())) {
    send_again(owned, lock, receipt, change, call, phase);
  } else {
    receipt.record.needs_person = true;
    owned.tree().touch(receipt);
  }
}

bool may_correct_output(const Receipt& receipt) {
  const ReceiptRecord& record = receipt.record;
  const auto vouched = [](const AuditLine& line) {
    return line.action == "reconcile" && line.outcome == "succeeded";
  };
  return record.execution.outcome == Outcome::Succeeded && receipt.latest().outcome == Outcome::Failed &&
         record.rearmed == 0 && receipt.payloads[Slot::Output] && std::ranges::any_of(record.audit, vouched);
}

void require_reconcilable(const Receipt& receipt, const ReceiptRef& ref, const Resolution& resolution) {
  const Attempt& target = receipt.latest();
  const std::int64_t attempt = parse_id(ref.id).attempt;
  if (target.outcome == Outcome::Unknown && (attempt == 0 || attempt == target.number)) return;
  const bool is_new_output =
      !resolution.output.is_null() && resolution.output != receipt.payloads[Slot::Output];
  if (attempt == 0 && is_new_output && may_correct_output(receipt)) return;
  refuse_reconciliation(
      fmt::format("receipt {} has no unknown outcome, so there is nothing to reconcile", ref.id));
}

EffectReceipt reconcile(Core& core, const ReceiptRef& ref, const Resolution& resolution) {
  check_resolution(resolution);
  const ParsedId id = parse_id(ref.id);
  Hold hold = core.hold(id.tree);
  if (!hold) refuse_reconciliation(no_such_receipt(core, ref).message());
  Lock lock = hold->lock();
  Tree& tree = hold->tree();
  Receipt* receipt = tree.find(id.name).receipt;
  if (!receipt || receipt->record.effect_id != ref.effect_id)
    refuse_reconciliation(no_such_receipt(core, ref).message());

  hold->wait(lock, [&] { return !receipt->busy || receipt->record.order == 0; });
  require_reconcilable(*receipt, ref, resolution);
  const Attempt& target = receipt->latest();
  Attempt& settled = target.outcome == Outcome::Unknown ? receipt->latest() : receipt->record.execution;
  conclude(*hold, *receipt, settled, {resolution.outcome, resolution.output}, "reconcile", resolution.reason);
  tree.root().record.visits = 0;
  hold->reassess();

  EffectReceipt result = snapshot(tree, *receipt);
  if (id.attempt != 0) {
    result.ref = ref;
    result.outcome = target.outcome;
    result.recovery = Availability::Unavailable;
  }
  lock.unlock();
  hold.release();
  return result;
}

void dismiss(Core& core, const ScopeRef& ref, std::string_view reason) {
  HeldScope held;
  try {
    held = hold_scope(core, ref);
  } catch (const Error& error) {
    if (error.code() != kStoreCorrupt) throw;
    dismiss_unreadable(core, ref.run_id, reason);
    return;
  }
  Lock lock = held.hold->lock();
  dismiss_scope(*held.hold, *held.scope);
  held.scope->record.audit.push_back(held.hold->audit_line("dismiss", "", reason));
  held.hold->tree().touch(*held.scope);
  held.hold->reassess();
  lock.unlock();
  held.hold.release();
}

}  // namespace ebb::ledger

#include "ledger/calls/reconcile.hpp"

#include <ranges>

#include <fmt/format.h>

#include "ledger/calls/durable_run.hpp"
#include "ledger/calls/lookup.hpp"
#include "ledger/calls/waiting.hpp"
#include "ledger/tree/ids.hpp"
#include "ledger/tree/plan.hpp"
#include "ledger/tree/storable.hpp"

namespace ebb::ledger {
namespace {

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

bool awaits_an_answer(const Receipt& receipt) {
  const ReceiptState state = receipt.state();
  return state == ReceiptState::Unknown || state == ReceiptState::UndoUnknown ||
         state == ReceiptState::UndoOwed;
}

void dismiss_within(OwnedTree& owned, Scope& dismissed) {
  Tree& tree = owned.tree();
  for (Receipt& receipt : tree.receipts()) {
    if (receipt.scope().is_within(dismissed) && tree.due(receipt).from != LeftTo::Nobody)
      owned.record(receipt, event::Dismissed{});
  }
  for (Scope& scope : tree.scopes()) {
    if (scope.is_within(dismissed) && scope.status() == ScopeStatus::RollingBack && !scope.running_pass)
      owned.record(scope, event::Dismissed{});
  }
}

/// No run will end the scopes of a missing one, so they close, and what they did is kept.
void dismiss_run(OwnedTree& owned) {
  Tree& tree = owned.tree();
  if (tree.run().listing == RunListing::Missing && !tree.root().live) {
    for (Scope& scope : tree.scopes() | std::views::reverse) {
      if (!scope.progress().exited) close_scope(owned, scope);
    }
  }
  set_run_listing(owned, RunListing::None);
}

/// A log that cannot be read takes no audit line, so the reason goes into the head.
void dismiss_unreadable(Core& core, const std::string& tree, std::string_view reason) {
  const std::string owner = core.lease().owner()->id;
  core.hand_over_lost_trees();
  if (core.store().claim(owner, tree) != ClaimResult::Claimed) {
    throw EffectError{
        "EFFECT_SCOPE_BUSY",
        fmt::format("a live process is working on scope {}; try again when it has finished", tree)};
  }
  core.store().give_up(owner, tree,
                       {.reason = storable_text(fmt::format("unreadable, and dismissed: {}", reason))});
}

}  // namespace

void require_reconcilable(const Receipt& receipt, const ReceiptRef& ref, const Resolution& resolution) {
  const std::int64_t latest = receipt.progress().latest().number;
  const ParsedId id = parse_id(ref.id);
  const std::optional<std::int64_t>& named = id.attempt;
  if (awaits_an_answer(receipt) && named.value_or(latest) == latest) {
    // What has happened stays so, but what had not may have been sent since.
    const std::int64_t rounds = receipt.progress().latest().rounds;
    if (resolution.outcome == Outcome::Succeeded || id.rounds.value_or(rounds) == rounds) return;
    refuse_reconciliation(
        fmt::format("this answer is stale: attempt {0} has been sent again since; see "
                    "`ebb effects show {0}`",
                    ref.id));
  }
  const bool is_new_output =
      !resolution.output.is_null() && resolution.output != receipt.payloads()[Slot::Output];
  if (named.value_or(0) == 0 && is_new_output && may_correct_output(own_facts(receipt))) return;

  if (named > latest) refuse_reconciliation(fmt::format("there is no attempt {}", ref.id));
  if (!named) {
    refuse_reconciliation(
        fmt::format("receipt {} has no unknown outcome, so there is nothing to reconcile", ref.id));
  }
  const std::string what_is_unknown =
      awaits_an_answer(receipt) ? fmt::format(", and what is unknown now is its undo number {}", latest) : "";
  refuse_reconciliation(
      fmt::format("this answer is stale: attempt {0} has no unknown outcome any more{1}; see "
                  "`ebb effects show {0}`",
                  ref.id, what_is_unknown));
}

EffectReceipt reconcile(Core& core, const ReceiptRef& ref, const Resolution& resolution) {
  check_resolution(resolution);
  const ParsedId id = parse_id(ref.id);
  Hold hold = core.hold(id.tree);
  if (!hold) refuse_reconciliation(no_such_receipt(core, ref).message());
  Lock lock = hold->lock();
  Tree& tree = hold->tree();
  Receipt* receipt = tree.find(id.name).receipt;
  if (!receipt || receipt->identity().effect_id != ref.effect_id)
    refuse_reconciliation(no_such_receipt(core, ref).message());

  require_outside(*hold, *receipt);
  wait_for_others(*hold, lock, [&] { return receipt->busy != Receipt::Busy::WithAnother; });
  require_reconcilable(*receipt, ref, resolution);
  const bool corrects_output = !awaits_an_answer(*receipt);
  if (corrects_output ||
      (receipt->state() == ReceiptState::Unknown && resolution.outcome == Outcome::Succeeded))
    tree.keep(*receipt, Slot::Output, resolution.output);
  if (corrects_output) {
    hold->record(*receipt, event::OutputCorrected{storable_text(resolution.reason)});
  } else {
    hold->record(*receipt, event::Settled{resolution.outcome, "reconcile", storable_text(resolution.reason)});
  }
  hold->reassess();

  EffectReceipt result = snapshot(tree, *receipt);
  if (id.attempt > 0) {
    result.ref = ref;
    result.outcome = resolution.outcome;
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
  if (!held.scope->parent()) dismiss_run(*held.hold);
  dismiss_within(*held.hold, *held.scope);
  held.hold->record(*held.scope, event::Audited{"dismiss", storable_text(reason)});
  held.hold->reassess();
  lock.unlock();
  held.hold.release();
}

}  // namespace ebb::ledger

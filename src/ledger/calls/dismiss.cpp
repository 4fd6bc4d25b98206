#include "ledger/calls/dismiss.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/format.h>

#include "ledger/calls/durable_run.hpp"
#include "ledger/calls/lookup.hpp"
#include "ledger/tree/storable.hpp"

namespace ebb::ledger {
namespace {

void end_rollbacks_within(OwnedTree& owned, const Scope& dismissed) {
  for (Scope& scope : owned.tree().scopes()) {
    if (scope.is_within(dismissed) && scope.status() == ScopeStatus::RollingBack && !scope.running_pass)
      owned.record(scope, event::Dismissed{});
  }
}

/// No run will end the scopes of a missing one, so they close, and what they did is kept. But their work
/// was never finished, so what they queued is not to be sent.
void unlist_run(OwnedTree& owned) {
  Tree& tree = owned.tree();
  if (tree.run().listing == RunListing::Missing && !tree.root().live) {
    for (Receipt& receipt : tree.receipts()) {
      if (tree.due(receipt).next == Next::AwaitBoundary) owned.record(receipt, event::Dismissed{});
    }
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

bool dismiss(Core& core, const ScopeRef& ref, std::string_view reason,
             const std::function<bool(OwnedTree&, const Scope&)>& confirm) {
  HeldScope held;
  try {
    held = hold_scope(core, ref);
  } catch (const Error& error) {
    if (error.code() != kStoreCorrupt) throw;
    dismiss_unreadable(core, ref.run_id, reason);
    return true;
  }
  OwnedTree& owned = *held.hold;
  Lock lock = owned.lock();
  if (!confirm(owned, *held.scope)) return false;
  if (!held.scope->parent()) unlist_run(owned);
  for (Receipt& receipt : owned.tree().receipts()) {
    if (receipt.scope().is_within(*held.scope) && owned.tree().due(receipt).from != LeftTo::Nobody)
      owned.record(receipt, event::Dismissed{});
  }
  end_rollbacks_within(owned, *held.scope);
  owned.record(*held.scope, event::Audited{"dismiss", storable_text(reason)});
  owned.reassess();
  lock.unlock();
  held.hold.release();
  return true;
}

void dismiss_receipt(OwnedTree& owned, Receipt& receipt, std::string_view reason) {
  const Tree& tree = owned.tree();
  owned.record(receipt, event::Dismissed{});
  owned.record(receipt, event::Audited{"dismiss", storable_text(reason)});
  const auto is_listed = [&](const Receipt* other) { return tree.due(*other).from != LeftTo::Nobody; };
  if (tree.has_unfinished_rollback() && std::ranges::none_of(tree.unsettled(), is_listed))
    end_rollbacks_within(owned, tree.root());
}

void dismiss_run_listing(OwnedTree& owned, std::string_view reason) {
  unlist_run(owned);
  owned.record(owned.tree().root(), event::Audited{"dismiss", storable_text(reason)});
}

}  // namespace ebb::ledger

// A request to undo or reconcile waits for the calls that are under way. These keep it from waiting for a
// call that is in turn waiting for it.
#pragma once

#include "ledger/owner/owned_tree.hpp"

namespace ebb::ledger {

// These two need the lock. They throw EFFECT_SCOPE_TERMINAL if the caller runs, however indirectly, inside a
// call that the request would wait for.
void require_outside(OwnedTree& owned, const Scope& target);
void require_outside(OwnedTree& owned, const Receipt& target);

struct AtomicZone {
  /// "Sql.Transaction 'tx'".
  std::string name;
  std::string reason;
};
std::optional<AtomicZone> atomic_zone_of(const InvokeContext& context);

/// When the caller must stop waiting for others' calls: soon if it is inside a transaction or an undo, which
/// they may be waiting for, and otherwise never.
io::Deadline end_of_patience();
/// Throws EFFECT_ZONE_VIOLATED or EFFECT_SCOPE_BUSY.
[[noreturn]] void throw_out_of_patience(const OwnedTree& owned);

template <class Ready>
void wait_for_others(OwnedTree& owned, Lock& lock, Ready ready) {
  if (!ready() && !owned.wait(lock, ready, end_of_patience())) throw_out_of_patience(owned);
}

}  // namespace ebb::ledger

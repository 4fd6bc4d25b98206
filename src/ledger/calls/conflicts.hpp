// Whether an undo, or the repeat of a write, would overwrite what another tree has changed since.
#pragma once

#include "ledger/owner/owned_tree.hpp"

namespace ebb::ledger {

/// True unless the action lists conflicts and has one, or the store cannot say; either is recorded. A
/// conflict is another tree's later change, not undone, to a resource with the same namespace, type and id.
/// `force` overrides those that began before it was given. The receipt must be busy, as this releases the
/// lock.
bool is_clear_of_conflicts(OwnedTree& owned, Lock& lock, Receipt& receipt, const Definition& definition);

}  // namespace ebb::ledger

// One visit of the worker to one tree.
#pragma once

#include "ledger/owner/owned_tree.hpp"
#include "ledger/owner/pacer.hpp"

namespace ebb::ledger {

/// Settles what it can, then goes on with each rollback that has begun. It does neither unless this process
/// has every handler that the tree needs. Throws the tree's loss.
void visit(OwnedTree& owned, Lock& lock, Permits& permits, const CancellationToken& stopping);

}  // namespace ebb::ledger

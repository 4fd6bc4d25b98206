// A caller's requests to undo. Each returns once what it did is durable.
#pragma once

#include <functional>

#include "ledger/calls/position.hpp"
#include "ledger/owner/core.hpp"

namespace ebb::ledger {

/// True for the scope of a durable run that has not ended, and for a boundary that such a run is inside.
bool rollback_cancels_run(const Tree& tree, const Scope& scope);

/// Ends each rollback whose receipts have all been settled one by one, outside any pass. Needs the lock.
void end_finished_rollbacks(OwnedTree& owned);

// These throw EFFECT_ZONE_VIOLATED if an undo needs the transaction that the caller is inside, and
// EFFECT_SCOPE_TERMINAL if the caller runs inside a call that they would wait for.

RollbackResult rollback(Core& core, const ScopeRef& ref, const RecoverOptions& options);
/// The same for a person. If rollback_cancels_run(), the run is told first: see DurableRun::cancellation().
/// `confirm` sees the tree as the rollback will find it, and may throw.
RollbackResult rollback_as_operator(Core& core, const ScopeRef& ref, const RecoverOptions& options,
                                    const std::function<void(const Tree&)>& confirm);
/// For the body of the scope itself: only the first call starts a pass.
RollbackResult rollback_own(const Position& position, const RecoverOptions& options);
UnitResult recover(Core& core, const ReceiptRef& ref, const RecoverOptions& options);

// For a person whose process has no handlers. Each records the request for a worker that has them, and gives
// nothing; or gives its result, if there is no undo to send.

std::optional<RollbackResult> leave_rollback_to_worker(Core& core, const ScopeRef& ref,
                                                       const RecoverOptions& options,
                                                       const std::function<void(const Tree&)>& confirm);
std::optional<UnitResult> leave_recovery_to_worker(Core& core, const ReceiptRef& ref,
                                                   const RecoverOptions& options);

}  // namespace ebb::ledger

// Sending the actions that waited for their boundary to be kept. action.hpp queues them.
//
// The call that closes the boundary gives each its first try. What that leaves is the worker's.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "ledger/calls/send.hpp"

namespace ebb::ledger {

// These need the tree's lock, and do not throw.

/// The queued actions of a scope and of those inside it, in any state, in the order of their queueing.
std::vector<Receipt*> queued_within(const Scope& scope);
/// Those of them that are due, for a scope that has just closed.
std::vector<Receipt*> released_by(const Tree& tree, const Scope& closed);

/// What the undo of one receipt comes to for a queued action that is unsent. Nothing for any other.
std::optional<UnitResult> drop_if_unsent(OwnedTree& owned, Receipt& receipt, std::string_view reason);
/// For a boundary of a run that was dismissed as missing, and has come back.
void queue_again_what_was_dismissed(OwnedTree& owned, const Scope& reopened);

/// True if it is to be sent, and nobody is at it.
bool is_ready_for_a_try(const Tree& tree, const Receipt& receipt);
/// One send, on a root context, of a receipt that is ready for it.
Sent try_queued(OwnedTree& owned, Lock& lock, Receipt& receipt, const Definition& definition);
/// A first try of each that is still ready for it, in turn. For a caller with a deadline, or while an action
/// hangs, that is left to this process's worker.
void send_released(OwnedTree& owned, Lock& lock, const std::vector<Receipt*>& released);

}  // namespace ebb::ledger

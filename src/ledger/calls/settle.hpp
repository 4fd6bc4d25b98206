// The ways out of an unknown outcome that need no person: asking the other side, and sending again.
#pragma once

#include "ledger/calls/send.hpp"
#include "ledger/owner/core.hpp"

namespace ebb::ledger {

/// How long a caller waits for `verify.after` to pass. A longer wait is left to the worker.
inline constexpr Millis kLongestInlineWait{60'000};

/// For a receipt that is not busy, and whose execution or undo is unknown. It may stay so. Returns how many
/// requests that took, as far as drivers say.
std::size_t try_to_settle(OwnedTree& owned, Lock& lock, Receipt& receipt, const Definition& definition,
                          Sender sender);

void record_unneeded_undo(OwnedTree& owned, Receipt& receipt, const Definition& definition);

}  // namespace ebb::ledger

// One execution of an effect, now or once its boundary is kept.
#pragma once

#include <memory>

#include "ledger/owner/core.hpp"

namespace ebb::ledger {

struct ActionResult {
  Value output;
  ReceiptRef receipt;
};

/// Runs in the current context's boundary, or else in a scope of its own. A failure is thrown as the executor
/// threw it, a refusal as EFFECT_REFUSED, and an unknown outcome as EFFECT_OUTCOME_AMBIGUOUS.
ActionResult execute(Core& core, const std::shared_ptr<const Definition>& definition, Value input);

/// The same as far as its resource and capture. It is then stored with its scope, and sent once no automatic
/// boundary around it is open: see queued.hpp. How that goes is not the caller's to hear.
ReceiptRef queue_until_kept(Core& core, const std::shared_ptr<const Definition>& definition, Value input);

/// Throws EFFECT_OUTCOME_AMBIGUOUS if the receipt's caller got that, and its outcome is still unknown. Needs
/// the lock.
void require_known_outcome(const Tree& tree, const Receipt& receipt);

}  // namespace ebb::ledger

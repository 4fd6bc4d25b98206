// One execution of an effect.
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

/// Throws EFFECT_OUTCOME_AMBIGUOUS, as the receipt's caller got it, if its outcome is unknown. Needs the
/// lock.
void require_known_outcome(const Tree& tree, const Receipt& receipt);

}  // namespace ebb::ledger

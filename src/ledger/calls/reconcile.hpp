// A person's word: what an unknown outcome really was, and that they have dealt with what is left.
#pragma once

#include "ledger/owner/core.hpp"

namespace ebb::ledger {

/// Throws EFFECT_OUTCOME_AMBIGUOUS unless what `ref` names of the receipt is unknown, or the resolution
/// corrects its output.
void require_reconcilable(const Receipt& receipt, const ReceiptRef& ref, const Resolution& resolution);

/// `ref` names an attempt, or a receipt for whichever of its attempts is unknown now. Every refusal is
/// EFFECT_OUTCOME_AMBIGUOUS.
EffectReceipt reconcile(Core& core, const ReceiptRef& ref, const Resolution& resolution);

void dismiss(Core& core, const ScopeRef& ref, std::string_view reason);

}  // namespace ebb::ledger

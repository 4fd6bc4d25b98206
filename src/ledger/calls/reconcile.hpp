// A person's word on what an unknown outcome really was.
#pragma once

#include "ledger/owner/core.hpp"

namespace ebb::ledger {

/// Reads a ref, which may also name a version. Whatever is wrong with it, it throws EFFECT_OUTCOME_AMBIGUOUS.
ReceiptRef receipt_to_reconcile(Core& core, const Value& given);

/// Throws EFFECT_OUTCOME_AMBIGUOUS for one that no receipt could take.
void check_resolution(const Resolution& resolution);
/// True if the resolution's output would be the one that the undo reads.
bool gives_output(const Receipt& receipt, const Resolution& resolution);
/// Throws EFFECT_OUTCOME_AMBIGUOUS unless what `ref` names of the receipt is unknown, or the resolution
/// corrects its output.
void require_reconcilable(const Receipt& receipt, const ReceiptRef& ref, const Resolution& resolution);

/// `ref` names an attempt, or a receipt for whichever of its attempts is unknown now. Every refusal is
/// EFFECT_OUTCOME_AMBIGUOUS.
EffectReceipt reconcile(Core& core, const ReceiptRef& ref, const Resolution& resolution);
/// The same for a checked resolution and a receipt that is not busy. Needs the lock.
void record_resolution(OwnedTree& owned, Receipt& receipt, const ReceiptRef& ref,
                       const Resolution& resolution);

}  // namespace ebb::ledger

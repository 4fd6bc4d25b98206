// The ways out of an unknown outcome: asking the other side, sending again, and a person's word.
#pragma once

#include "ledger/owner/core.hpp"

namespace ebb::ledger {

/// How long a caller waits for `verify.after` to pass. A longer wait is left to the worker.
inline constexpr Millis kLongestInlineWait{60'000};

/// Uses `verify` if the change has one, else sends again if that is harmless, else leaves it to a person.
/// Does nothing for a receipt that is busy or not unknown. The outcome may stay unknown.
void try_to_settle(OwnedTree& owned, Lock& lock, Receipt& receipt, const Definition& definition);

/// True if a person supplied its output and its undo fails, which that output may be the cause of.
bool may_correct_output(const Receipt& receipt);

/// Throws EFFECT_OUTCOME_AMBIGUOUS unless what `ref` names of the receipt awaits reconciliation, or the
/// resolution corrects its output.
void require_reconcilable(const Receipt& receipt, const ReceiptRef& ref, const Resolution& resolution);

/// `ref` may also name a recovery attempt. Every refusal is EFFECT_OUTCOME_AMBIGUOUS.
EffectReceipt reconcile(Core& core, const ReceiptRef& ref, const Resolution& resolution);

/// Records that a person has dealt with what is left of a scope.
void dismiss(Core& core, const ScopeRef& ref, std::string_view reason);

}  // namespace ebb::ledger

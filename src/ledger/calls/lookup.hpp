// From a ref to its record.
#pragma once

#include "ledger/owner/core.hpp"

namespace ebb::ledger {

struct HeldScope {
  Hold hold;
  Scope* scope = nullptr;
};

struct HeldReceipt {
  Hold hold;
  Receipt* receipt = nullptr;
};

// These throw the errors below, and whatever Core::hold() does.
HeldScope hold_scope(Core& core, const ScopeRef& ref);
HeldReceipt hold_receipt(Core& core, const ReceiptRef& ref);
/// Takes nothing from its owner.
EffectReceipt read_receipt(Core& core, const ReceiptRef& ref);

EffectError no_such_scope(const Core& core, std::string_view id);
EffectError no_such_receipt(const Core& core, const ReceiptRef& ref);

}  // namespace ebb::ledger

// The state machines of a receipt and of a scope. No record changes in any other way.
//
// Everything here is pure. next.hpp says what is due in each state, and docs/receipts.md draws both.
#pragma once

#include <optional>

#include "ledger/rules/events.hpp"

namespace ebb::ledger {

inline constexpr Millis kFirstBackoff{250};
inline constexpr Millis kLongestBackoff{5000};
inline constexpr Millis kLongestRetryAfter = std::chrono::hours{1};

// Absent if the event cannot happen now.
std::optional<ReceiptState> state_after(const ReceiptProgress& receipt, const ReceiptEvent& event);
std::optional<ScopeStatus> status_after(const ScopeIdentity& identity, const ScopeProgress& scope,
                                        const ScopeEvent& event);

// The event must be one that can happen.
ReceiptProgress apply_event(ReceiptProgress receipt, const ReceiptEvent& event, const Stamp& stamp);
ScopeProgress apply_event(const ScopeIdentity& identity, ScopeProgress scope, const ScopeEvent& event,
                          const Stamp& stamp);

bool is_sending(ReceiptState state);
/// For a reader: the receipt as it stood before the undo, the repeat or the new try that is under way, if
/// there is one.
ReceiptProgress before_send(ReceiptProgress receipt);

}  // namespace ebb::ledger

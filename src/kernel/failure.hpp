// Failures as manifests see them.
#pragma once

#include <string_view>

#include "ebb/cancellation.hpp"
#include "ebb/error.hpp"

namespace ebb::kernel {

/// Not a failure but a signal: a durable run is parking. Whoever catches it must throw it on.
inline constexpr std::string_view kSuspendedCode = "ERR_DURABLE_SUSPENDED";
inline bool is_suspension(const Error& error) { return error.code() == kSuspendedCode; }

/// In the `data` of an interruption (journal.hpp): "cancellation", "sibling", or the deadline that passed.
inline constexpr std::string_view kInterruptedBy = "interrupted";
inline bool is_interruption(const Error& error) {
  return error.code() == kCancelledCode && !error.data()[kInterruptedBy].is_null();
}

/// The code that `catch` and `catches` see. A fault in an expression or a value is INTERNAL_ERROR there.
std::string_view visible_code(const Error& error);

/// `{code, message, data}` and, if there is one, `cause`: what CEL sees as `error`. Secrets are censored
/// in the message.
Map describe_failure(const Error& error);

}  // namespace ebb::kernel

// Failures as manifests see them.
#pragma once

#include <string_view>

#include "ebb/error.hpp"

namespace ebb::kernel {

/// Not a failure but a signal: a durable run is parking. Whoever catches it must throw it on.
inline constexpr std::string_view kSuspendedCode = "ERR_DURABLE_SUSPENDED";
inline bool is_suspension(const Error& error) { return error.code() == kSuspendedCode; }

/// The code that `catch` and `catches` see. A fault in an expression or a value is INTERNAL_ERROR there.
std::string_view visible_code(const Error& error);

/// `{code, message, data}` and, if there is one, `cause`: what CEL sees as `error`. Secrets are censored
/// in the message.
Map describe_failure(const Error& error);

}  // namespace ebb::kernel

#pragma once

#include <string>

#include "ebb/error.hpp"

namespace ebb {

/// For a terminal: `error[CODE]: message`, then its place if it has one, and a line break. Secrets are
/// censored.
std::string error_text(const Error& error);

}  // namespace ebb

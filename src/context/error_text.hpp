#pragma once

#include <string>

#include "ebb/error.hpp"

namespace ebb {

/// For a terminal: `error[CODE]: message`, then a line for each cause that says more, and one for its place.
/// Secrets are censored.
std::string error_text(const Error& error);

}  // namespace ebb

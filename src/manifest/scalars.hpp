// What an unquoted YAML scalar stands for.
#pragma once

#include <string_view>

#include "ebb/value.hpp"

namespace ebb::manifest {

/// By the core schema of YAML 1.2: null, a bool, an int, a float, or else the text itself.
Value resolve_plain_scalar(std::string_view text);

}  // namespace ebb::manifest

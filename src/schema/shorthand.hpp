#pragma once

#include "ebb/value.hpp"

namespace ebb::schema {

/// Telo reads a map from names to schemas as short for an object with exactly those properties. Returns that
/// object's schema, or `written` itself if it is a schema already.
Value expand_shorthand(const Value& written);

}  // namespace ebb::schema

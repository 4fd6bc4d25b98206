// A decision is stored without the secrets in it. A replay computes only those parts again.
#pragma once

#include <string_view>

#include "ebb/value.hpp"

namespace ebb::modules::durable_local {

bool holds_secret(std::string_view bytes);

/// `value` with a gap for each text that holds a secret, and for each map that has one in a key.
Value withhold_secrets(const Value& value);

bool is_withheld_secret(const Value& part);

/// `stored`, with each gap filled by what `fresh` has in the same place.
Value restore_secrets(const Value& stored, const Value& fresh);

}  // namespace ebb::modules::durable_local

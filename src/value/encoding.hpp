// The stored form of a Value. Unlike JSON it gives every value back exactly, with its type.
//
// Stored data outlives releases, so these bytes never change. docs/ledger-format.md lists them.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "ebb/value.hpp"

namespace ebb {

/// How many lists and maps may lie inside one another.
inline constexpr int kMaxEncodedDepth = 200;
inline constexpr std::size_t kMaxEncodedBytes = std::size_t{256} << 20;

/// Throws ERR_NOT_SERIALIZABLE for an Object, and as soon as it passes kMaxEncodedDepth or `max_bytes`.
std::string encode_value(const Value& value, std::size_t max_bytes = kMaxEncodedBytes);

/// Takes any bytes. Throws ERR_CORRUPT_VALUE unless they are exactly one encoded value.
Value decode_value(std::string_view bytes);

}  // namespace ebb

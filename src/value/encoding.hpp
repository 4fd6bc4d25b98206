// The stored form of a Value. Unlike JSON it gives every value back exactly, with its type.
//
// Stored data outlives releases, so these bytes never change. docs/ledger-format.md lists them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include <fmt/format.h>

#include "ebb/value.hpp"

namespace ebb {

/// How many lists and maps may lie inside one another.
inline constexpr int kMaxEncodedDepth = 200;
inline constexpr std::size_t kMaxEncodedBytes = std::size_t{256} << 20;

/// Encodes a value piece by piece, so that a record need not be made into a Value first.
class ValueEncoder {
 public:
  explicit ValueEncoder(std::size_t max_bytes = kMaxEncodedBytes) : max_bytes_{max_bytes} {}

  /// Throws as encode_value() does.
  void put(const Value& value) { put_value(value, 0); }
  void put_null();
  void put_bool(bool truth);
  void put_int(std::int64_t number);
  void put_string(std::string_view text);
  /// The next `count` values are its items.
  void open_list(std::size_t count);

  std::string_view bytes() const { return {out_.data(), out_.size()}; }

 private:
  void put_value(const Value& value, int depth);
  void put_tagged(const Value& value, int depth);
  void put_map(const Map& map, int depth);
  void put_bytes(std::string_view bytes);
  void expect_room(std::size_t more) const;

  std::size_t max_bytes_;
  fmt::memory_buffer out_;
};

/// Throws ERR_NOT_SERIALIZABLE for an Object, and as soon as it passes kMaxEncodedDepth or `max_bytes`.
std::string encode_value(const Value& value, std::size_t max_bytes = kMaxEncodedBytes);

/// Takes any bytes. Throws ERR_CORRUPT_VALUE unless they are exactly one encoded value.
Value decode_value(std::string_view bytes);

}  // namespace ebb

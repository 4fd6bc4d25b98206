// One order over all data, by which lists are sorted, grouped and joined.
//
// Keys are compared and never hashed, so no choice of input makes a look-up slower than logarithmic.
#pragma once

#include <compare>
#include <cstdint>
#include <vector>

#include "ebb/value.hpp"

namespace ebb::modules::collection {

/// Numbers are equal across their three types, and maps in any order of their members.
class Key {
 public:
  /// Throws ERR_INVALID_INPUT for what is not data, such as a stream, and past kMaxDepth.
  explicit Key(const Value& value) : Key{value, 0} {}

  friend std::weak_ordering operator<=>(const Key& left, const Key& right);
  friend bool operator==(const Key& left, const Key& right) { return std::is_eq(left <=> right); }

 private:
  static constexpr int kMaxDepth = 128;
  /// Values of different ranks sort in this order.
  enum class Rank : std::uint8_t { Bool, Number, NaN, Timestamp, Duration, String, Bytes, List, Map, Null };

  Key(const Value& value, int depth);
  static Rank rank_of(const Value& value);

  Rank rank_;
  Value value_;
  /// A list's items, or a map's `[key, value]` pairs in sorted order.
  std::vector<Key> parts_;
};

}  // namespace ebb::modules::collection

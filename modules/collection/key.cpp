#include "modules/collection/key.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include <fmt/format.h>

#include "ebb/error.hpp"

namespace ebb::modules::collection {
namespace {

long double exact_number(const Value& number) {
  static_assert(std::numeric_limits<long double>::digits >= 64, "it must hold every int and uint");
  if (number.is_int()) return static_cast<long double>(number.as_int());
  if (number.is_uint()) return static_cast<long double>(number.as_uint());
  return number.as_double();
}

std::weak_ordering compare_numbers(const Value& left, const Value& right) {
  return std::compare_weak_order_fallback(exact_number(left), exact_number(right));
}

}  // namespace

Key::Key(const Value& value, int depth) : rank_{rank_of(value)}, value_{value} {
  if (depth > kMaxDepth) {
    throw Error{"ERR_INVALID_INPUT", fmt::format("a key may nest at most {} levels deep", kMaxDepth)};
  }
  if (value.is_list()) {
    for (const Value& item : value.as_list()) parts_.push_back(Key{item, depth + 1});
  } else if (value.is_map()) {
    for (const auto& [name, member] : value.as_map()) parts_.push_back(Key{List{name, member}, depth});
    std::ranges::sort(parts_);
  }
}

Key::Rank Key::rank_of(const Value& value) {
  if (value.is_null()) return Rank::Null;
  if (value.is_bool()) return Rank::Bool;
  if (value.is_double() && std::isnan(value.as_double())) return Rank::NaN;
  if (value.is_number()) return Rank::Number;
  if (value.is_timestamp()) return Rank::Timestamp;
  if (value.is_duration()) return Rank::Duration;
  if (value.is_string()) return Rank::String;
  if (value.is_bytes()) return Rank::Bytes;
  if (value.is_list()) return Rank::List;
  if (value.is_map()) return Rank::Map;
  throw Error{"ERR_INVALID_INPUT", fmt::format("a {} cannot be part of a key", value.type_name())};
}

std::weak_ordering operator<=>(const Key& left, const Key& right) {
  if (left.rank_ != right.rank_) return left.rank_ <=> right.rank_;
  switch (left.rank_) {
    case Key::Rank::Bool:
      return left.value_.as_bool() <=> right.value_.as_bool();
    case Key::Rank::Number:
      return compare_numbers(left.value_, right.value_);
    case Key::Rank::Timestamp:
      return left.value_.as_timestamp() <=> right.value_.as_timestamp();
    case Key::Rank::Duration:
      return left.value_.as_duration() <=> right.value_.as_duration();
    case Key::Rank::String:
      return left.value_.as_string() <=> right.value_.as_string();
    case Key::Rank::Bytes:
      return left.value_.as_bytes() <=> right.value_.as_bytes();
    default:
      return left.parts_ <=> right.parts_;
  }
}

}  // namespace ebb::modules::collection

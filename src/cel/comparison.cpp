#include "cel/comparison.hpp"

#include <algorithm>

namespace ebb::cel {
namespace {

std::partial_ordering compare_numbers(const Value& left, const Value& right) {
  if (left.is_double() || right.is_double()) return left.as_double() <=> right.as_double();
  const auto widen = [](const Value& integer) -> __int128 {
    if (integer.is_int()) return integer.as_int();
    return integer.as_uint();
  };
  return widen(left) <=> widen(right);
}

std::partial_ordering compare_text(std::string_view left, std::string_view right, Budget& budget) {
  budget.read(std::min(left.size(), right.size()));
  return left <=> right;
}

bool equal_maps(const Map& left, const Map& right, Budget& budget) {
  return left.size() == right.size() && std::ranges::all_of(left, [&](const Map::Entry& entry) {
           const Value* other = right.find_key(entry.key);
           return other && equal(entry.value, *other, budget);
         });
}

}  // namespace

bool equal(const Value& left, const Value& right, Budget& budget) {
  budget.spend(1);
  if (left.type() != right.type()) {
    return left.is_number() && right.is_number() && std::is_eq(compare_numbers(left, right));
  }
  switch (left.type()) {
    case Value::Type::Null:
      return true;
    case Value::Type::Int:
      return left.as_int() == right.as_int();
    case Value::Type::List:
      return std::ranges::equal(left.as_list(), right.as_list(),
                                [&](const Value& a, const Value& b) { return equal(a, b, budget); });
    case Value::Type::Map:
      return equal_maps(left.as_map(), right.as_map(), budget);
    case Value::Type::Object:
      budget.expand(left);
      return left == right;
    default:
      return std::is_eq(*compare(left, right, budget));
  }
}

std::optional<std::partial_ordering> compare(const Value& left, const Value& right, Budget& budget) {
  if (left.is_number() && right.is_number()) return compare_numbers(left, right);
  if (left.type() != right.type()) return std::nullopt;
  switch (left.type()) {
    case Value::Type::Bool:
      return left.as_bool() <=> right.as_bool();
    case Value::Type::String:
      return compare_text(left.as_string(), right.as_string(), budget);
    case Value::Type::Bytes:
      return compare_text(left.as_bytes(), right.as_bytes(), budget);
    case Value::Type::Timestamp:
      return left.as_timestamp() <=> right.as_timestamp();
    case Value::Type::Duration:
      return left.as_duration() <=> right.as_duration();
    default:
      return std::nullopt;
  }
}

}  // namespace ebb::cel

#include <unordered_set>

#include "schema/validator.hpp"

namespace ebb::schema {
namespace {

constexpr std::size_t kLongestPairwiseList = 16;

std::size_t mix_hashes(std::size_t left, std::size_t right) {
  const std::array pair{left, right};
  return std::hash<std::string_view>{}({reinterpret_cast<const char*>(pair.data()), sizeof pair});
}

/// Equal for equal values: so numbers hash as doubles, and a map's members in any order.
std::size_t hash_value(const Value& value) {
  auto hash = static_cast<std::size_t>(value.type());
  if (value.is_number()) return std::hash<double>{}(value.as_double());
  if (value.is_string()) return std::hash<std::string_view>{}(value.as_string());
  if (value.is_bytes()) return std::hash<std::string_view>{}(value.as_bytes());
  if (value.is_bool()) return mix_hashes(hash, value.as_bool() ? 1 : 0);
  if (value.is_timestamp()) return mix_hashes(value.as_timestamp().seconds, value.as_timestamp().nanos);
  if (value.is_list()) {
    for (const auto& item : value.as_list()) hash = mix_hashes(hash, hash_value(item));
  } else if (value.is_map()) {
    for (const auto& [key, member] : value.as_map()) hash += mix_hashes(hash_value(key), hash_value(member));
  }
  return hash;
}

}  // namespace

std::optional<std::pair<std::size_t, std::size_t>> find_duplicate(const List& list) {
  if (list.size() <= kLongestPairwiseList) {
    for (std::size_t later = 1; later < list.size(); ++later) {
      for (std::size_t earlier = 0; earlier < later; ++earlier) {
        if (list[earlier] == list[later]) return std::pair{earlier, later};
      }
    }
    return std::nullopt;
  }
  const auto hash = [&](std::size_t index) { return hash_value(list[index]); };
  const auto equal = [&](std::size_t left, std::size_t right) { return list[left] == list[right]; };
  std::unordered_set<std::size_t, decltype(hash), decltype(equal)> seen(list.size(), hash, equal);
  for (std::size_t index = 0; index < list.size(); ++index) {
    const auto [earlier, added] = seen.insert(index);
    if (!added) return std::pair{*earlier, index};
  }
  return std::nullopt;
}

}  // namespace ebb::schema

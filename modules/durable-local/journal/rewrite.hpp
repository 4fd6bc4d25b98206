#pragma once

#include <optional>

#include "ebb/value.hpp"
#include "value/encoding.hpp"

namespace ebb::modules::durable_local {

/// `value` with `change` applied to each member, from the top down, until it gives something.
template <class Change>
Value rewrite(const Value& value, const Change& change, int depth = 0) {
  if (std::optional<Value> changed = change(value)) return *std::move(changed);
  if (depth > kMaxEncodedDepth) return value;
  if (value.is_list()) {
    List items;
    for (const Value& item : value.as_list()) items.push_back(rewrite(item, change, depth + 1));
    return items;
  }
  if (!value.is_map()) return value;
  Map members;
  for (const auto& [key, member] : value.as_map()) members.set(key, rewrite(member, change, depth + 1));
  return members;
}

}  // namespace ebb::modules::durable_local

// The tags that stand for the values that JSON lacks. See docs/protocol.md.
#pragma once

#include <optional>
#include <string_view>

#include "ebb/value.hpp"

namespace ebb::rpc {

inline constexpr std::string_view kTag = "$ebb";

Value tagged(std::string_view tag, Value content);
/// Nothing for a list, a map, an Object, and whatever JSON holds exactly.
std::optional<Value> tag_of_scalar(const Value& value);

bool is_tag_of_a_scalar(const Value& tag);
/// Nothing if `content` is not what the tag takes.
std::optional<Value> scalar_in(const Value& tag, const Value& content);

}  // namespace ebb::rpc

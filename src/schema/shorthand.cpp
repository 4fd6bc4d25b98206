#include "schema/shorthand.hpp"

#include <algorithm>

namespace ebb::schema {
namespace {

bool declares_a_property(const Map::Entry& member) {
  const std::string_view name = member.key.as_string();
  return member.value.is_map() && name != "properties" && name != "not" && !name.starts_with('$') &&
         !name.starts_with("x-");
}

}  // namespace

Value expand_shorthand(const Value& written) {
  if (!written.is_map() || written.as_map().empty()) return written;
  if (!std::ranges::all_of(written.as_map(), declares_a_property)) return written;
  List names;
  for (const auto& member : written.as_map()) names.push_back(member.key);
  return Map{
      {"type", "object"}, {"properties", written}, {"required", names}, {"additionalProperties", false}};
}

}  // namespace ebb::schema

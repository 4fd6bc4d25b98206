#include "cel/type_set.hpp"

#include <array>
#include <utility>

namespace ebb::cel {
namespace {

// Wider sets come first, so that describe() prefers their names.
constexpr auto kTypeNames = std::to_array<std::pair<std::string_view, TypeSet>>({{"dyn", kDyn},
                                                                                 {"number", kNumber},
                                                                                 {"bool", kBool},
                                                                                 {"int", kInt},
                                                                                 {"uint", kUint},
                                                                                 {"double", kDouble},
                                                                                 {"timestamp", kTimestamp},
                                                                                 {"duration", kDuration},
                                                                                 {"string", kString},
                                                                                 {"bytes", kBytes},
                                                                                 {"list", kList},
                                                                                 {"map", kMap},
                                                                                 {"stream", kStream},
                                                                                 {"optional", kOptional},
                                                                                 {"type", kType},
                                                                                 {"null", kNull}});

}  // namespace

TypeSet parse_type_set(std::string_view names) {
  if (const auto bar = names.find('|'); bar != std::string_view::npos) {
    return parse_type_set(names.substr(0, bar)) | parse_type_set(names.substr(bar + 1));
  }
  for (const auto& [name, types] : kTypeNames) {
    if (name == names) return types;
  }
  return 0;
}

std::string describe(TypeSet types) {
  std::string text;
  for (const auto& [name, named] : kTypeNames) {
    if ((types & named) != named) continue;
    if (!text.empty()) text += '|';
    text += name;
    types &= ~named;
  }
  return text;
}

}  // namespace ebb::cel

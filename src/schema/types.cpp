#include <array>
#include <cmath>

#include "schema/node.hpp"

namespace ebb::schema {
namespace {

struct NamedType {
  std::string_view name;
  Types type;
};

constexpr auto kNamedTypes = std::to_array<NamedType>({{"string", kString},
                                                       {"integer", kInteger},
                                                       {"number", kNumber},
                                                       {"boolean", kBoolean},
                                                       {"object", kObject},
                                                       {"array", kArray},
                                                       {"null", kNull}});

}  // namespace

Types type_named(std::string_view name) {
  for (const auto& named : kNamedTypes) {
    if (named.name == name) return named.type;
  }
  return 0;
}

std::string type_names(Types types) {
  std::string names = (types & kBytes) != 0 ? "bytes" : "";
  for (const auto& named : kNamedTypes) {
    if ((types & named.type) != 0) names.append(names.empty() ? "" : " or ").append(named.name);
  }
  return names;
}

Types types_of(const Value& value) {
  switch (value.type()) {
    case Value::Type::Null:
      return kNull;
    case Value::Type::Bool:
      return kBoolean;
    case Value::Type::Int:
    case Value::Type::Uint:
      return kInteger | kNumber;
    case Value::Type::Double: {
      const double number = value.as_double();
      return std::isfinite(number) && std::trunc(number) == number ? kInteger | kNumber : kNumber;
    }
    case Value::Type::String:
      return kString;
    case Value::Type::Bytes:
      return kBytes;
    case Value::Type::List:
      return kArray;
    case Value::Type::Map:
    case Value::Type::Object:
      return kObject;
    case Value::Type::Timestamp:
    case Value::Type::Duration:
      break;
  }
  return 0;
}

}  // namespace ebb::schema

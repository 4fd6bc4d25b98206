#include "modules/crud/model.hpp"

#include <cctype>

namespace ebb::modules::crud {
namespace {

std::string to_snake_case(std::string_view name) {
  std::string snake;
  for (const unsigned char character : name) {
    if (std::isupper(character)) snake += '_';
    snake += static_cast<char>(std::tolower(character));
  }
  return snake;
}

Value without_default(const Value& property) {
  if (!property.is_map()) return property;
  Map keywords = property.as_map();
  keywords.erase("default");
  return keywords;
}

}  // namespace

Model::Model(const Config& field) : schema_{field.schema()} {
  if (!schema_["properties"].is_map()) throw field.invalid("must list the table's columns as 'properties'");
}

Map Model::columns() const {
  Map columns{{"id", "id"}};
  for (const auto& [name, property] : properties()) columns.set(name, to_snake_case(name.as_string()));
  return columns;
}

Value Model::partial() const {
  Map optional;
  for (const auto& [name, property] : properties()) optional.set(name, without_default(property));
  Map partial{{"type", "object"}, {"additionalProperties", false}, {"properties", optional}};
  for (const char* referred_to : {"$defs", "definitions"}) {
    if (!schema_[referred_to].is_null()) partial.set(referred_to, schema_[referred_to]);
  }
  return partial;
}

Value Model::strict() const {
  List names;
  for (const auto& [name, property] : properties()) names.push_back(name);
  Map strict = schema_.as_map();
  strict.set("type", "object");
  strict.set("propertyNames", Map{{"enum", names}});
  return strict;
}

}  // namespace ebb::modules::crud

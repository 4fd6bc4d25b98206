#include "manifest/editor_schema.hpp"

#include <fmt/format.h>

#include "manifest/schemas.hpp"

namespace ebb::manifest {
namespace {

/// Rewrites a self-contained schema to stand under `definitions`, and to let tagged values through.
class EditorDefinition {
 public:
  explicit EditorDefinition(std::string_view name) : home_{fmt::format("#/definitions/{}", name)} {}

  Value rewrite(const Value& schema) const {
    if (!schema.is_map()) return schema;
    Map result;
    for (const auto& [key, value] : schema.as_map()) {
      const std::string_view keyword = key.as_string();
      // A condition cannot be decided where any value may be an expression.
      if (keyword.starts_with("x-") || keyword == "not" || keyword == "if" || keyword == "then" ||
          keyword == "else")
        continue;
      result.set(keyword == "oneOf" ? "anyOf" : keyword, rewrite_keyword(keyword, value));
    }
    return result;
  }

 private:
  Value rewrite_keyword(std::string_view keyword, const Value& value) const {
    if (keyword == "$ref") return home_ + std::string{value.as_string().substr(1)};
    const KeywordShape shape = shape_of_keyword(keyword);
    if (shape == KeywordShape::Data) return value;
    const bool describes_members =
        keyword == "properties" || keyword.ends_with("Properties") || keyword == "items";
    const auto each = [&](const Value& schema) {
      return describes_members ? or_tagged(schema) : rewrite(schema);
    };
    if (shape == KeywordShape::MapOfSchemas) {
      Map schemas;
      for (const auto& [name, schema] : value.as_map()) schemas.set(name, each(schema));
      return schemas;
    }
    if (!value.is_list()) return each(value);
    List schemas;
    for (const Value& schema : value.as_list()) schemas.push_back(each(schema));
    return schemas;
  }

  Value or_tagged(const Value& schema) const {
    if (!schema.is_map()) return schema;
    Map either{{"anyOf", List{rewrite(schema), Map{{"type", "string"}}}}};
    if (!schema["description"].is_null()) either.set("description", schema["description"]);
    return either;
  }

  std::string home_;
};

Value document_schema(const Kind& kind) {
  Map schema = kind.config_schema().as_map();
  const Value* declared = schema.find("properties");
  Map properties = declared ? declared->as_map() : Map{};
  properties.set("kind", Map{});
  properties.set("metadata", Map{{"type", "object"}, {"required", List{"name"}}});
  schema.set("properties", properties);
  const std::string_view description = kind.document->find("metadata")->text_of("description");
  if (!description.empty()) schema.set("description", description);
  return schema;
}

Loaded load_whole_catalogue(const Catalogue& catalogue) {
  Map imports;
  for (const auto& [name, yaml] : catalogue) imports.set(fmt::format("M{}", imports.size()), "ebb:" + name);
  const Map application{{"kind", "Telo.Application"},
                        {"metadata", Map{{"name", "Everything"}, {"version", "1.0.0"}}},
                        {"imports", imports}};
  return load_text(to_json(application), "telo.yaml", catalogue);
}

}  // namespace

Value editor_schema(const Catalogue& catalogue) {
  const Loaded loaded = load_whole_catalogue(catalogue);
  Map definitions;
  List kind_names;
  std::map<std::string, List> by_pattern;
  const auto add = [&](const std::string& name, const std::string& pattern, const Value& schema) {
    definitions.set(name, EditorDefinition{name}.rewrite(schema));
    kind_names.push_back(name);
    by_pattern[pattern].push_back(Map{{"$ref", "#/definitions/" + name}});
  };
  for (const std::string name : {"Application", "Library", "Import", "Definition"})
    add("Telo." + name, "^Telo\\." + name + "$", to_schema(*loaded.graph.root->fragments->find(name)));
  for (const Module* module : loaded.graph.modules) {
    for (const auto& [name, kind] : module->exported_kinds) {
      if (!kind->is_abstract) add(module->name + "." + name, "\\." + name + "$", document_schema(*kind));
    }
  }

  List cases;
  for (const auto& [pattern, schemas] : by_pattern) {
    const Map kind{{"pattern", pattern}, {"not", Map{{"pattern", "^Self\\."}}}};
    cases.push_back(Map{{"if", Map{{"required", List{"kind"}}, {"properties", Map{{"kind", kind}}}}},
                        {"then", schemas.size() == 1 ? schemas[0] : Value{Map{{"anyOf", schemas}}}}});
  }
  return Map{{"$schema", "http://json-schema.org/draft-07/schema#"},
             {"title", "A document of an Ebb manifest"},
             {"required", List{"kind"}},
             {"properties", Map{{"kind", Map{{"type", "string"}, {"examples", kind_names}}}}},
             {"allOf", cases},
             {"definitions", definitions}};
}

}  // namespace ebb::manifest

#include "manifest/projection.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "manifest/schemas.hpp"
#include "schema/schema.hpp"

namespace ebb::manifest {
namespace {

constexpr std::string_view kProjection = "x-telo-schema-projection";
constexpr std::string_view kProjectionFrom = "x-telo-schema-projection-from";

/// The member of `entry` that the projection's `setting` names; null if either is absent.
Value projected_setting(const Node& projection, const Node& entry, std::string_view setting) {
  const Node* member = entry.find(projection.text_of(setting));
  return member ? member->value : Value{};
}

/// Nothing if the kind of `target` declares no projection.
std::optional<Map> project_properties(const Resource& target) {
  const Node* key_schema = projection_key_schema(*target.kind);
  const Node* meanings = key_schema ? key_schema->find("x-telo-schema-map") : nullptr;
  if (!meanings) return std::nullopt;
  const Node& projection = *target.kind->inherited(kProjection);
  const Node* entries = target.config->at(projection.text_of("entries"));
  if (!entries) return std::nullopt;
  Map properties;
  for (const Node* entry : entries->children) {
    const Node* meaning = meanings->find(entry->text_of(projection.text_of("key")));
    const Value name = entries->is_map() ? Value{entry->key} : projected_setting(projection, *entry, "name");
    if (!name.is_string()) continue;
    Value schema = meaning ? to_schema(*meaning) : Map{};
    if (projected_setting(projection, *entry, "array") == true)
      schema = Map{{"type", "array"}, {"items", schema}};
    if (projection.find("nullable") && projected_setting(projection, *entry, "nullable") != false) {
      schema = Map{{"anyOf", List{schema, Map{{"type", "null"}}}}};
    }
    properties.set(name, schema);
  }
  return properties;
}

void fill_projection(Workspace& workspace, const Resource& resource, std::string_view pointer, Map& schema) {
  const Node* slot = resource.config->at(pointer);
  const Resource* target = slot ? slot->reference.target : nullptr;
  if (const auto properties = target ? project_properties(*target) : std::nullopt) {
    schema.set("type", "object");
    schema.set("properties", *properties);
    schema.set("additionalProperties", false);
    return;
  }
  // A template passes its own field on, and is itself checked against what that names.
  if (slot && (slot->self_path() || (slot->is_reference() && !target))) return;
  // Text in its place names something whose shape is not known.
  if (slot && !target && slot->field->keyword("x-ebb-or-text")) return;
  const auto fault =
      target ? fmt::format("refers to {}, whose kind declares no '{}'", target->describe(), kProjection)
             : "does not hold a reference";
  workspace.diagnostics.error(
      "SCHEMA_PROJECTION_FROM_UNRESOLVED", slot ? slot->position : resource.position,
      fmt::format("{}: its contract is typed from '{}', which {}", resource.describe(), pointer, fault));
}

Value with_projections(Workspace& workspace, const Resource& resource, const Value& schema) {
  if (schema.is_list()) {
    List items;
    for (const auto& item : schema.as_list()) items.push_back(with_projections(workspace, resource, item));
    return items;
  }
  if (!schema.is_map()) return schema;
  Map result;
  for (const auto& [key, value] : schema.as_map()) {
    if (key != kProjectionFrom) result.set(key, with_projections(workspace, resource, value));
  }
  if (const Value& pointer = schema[kProjectionFrom]; pointer.is_string()) {
    fill_projection(workspace, resource, pointer.as_string(), result);
  }
  return result;
}

}  // namespace

const Node* projection_key_schema(const Kind& kind) {
  const Node* projection = kind.inherited(kProjection);
  if (!projection) return nullptr;
  for (const Node* part : schemas_of(kind)) {
    for (const auto& name : schema::split_pointer(projection->text_of("entries"))) {
      const Node* properties = part ? part->find("properties") : nullptr;
      part = properties ? properties->find(name) : nullptr;
    }
    if (!part) continue;
    const Node* entry = part->find(part->find("items") ? "items" : "additionalProperties");
    const Node* properties = entry ? entry->find("properties") : nullptr;
    if (properties) return properties->find(projection->text_of("key"));
  }
  return nullptr;
}

bool asks_for_projection(const Value& schema) {
  if (schema.is_list()) return std::ranges::any_of(schema.as_list(), asks_for_projection);
  return schema.is_map() && std::ranges::any_of(schema.as_map(), [](const Map::Entry& entry) {
           return entry.key == kProjectionFrom || asks_for_projection(entry.value);
         });
}

const Contract& project_contract(Workspace& workspace, const Contract& contract, const Resource& resource) {
  Contract& projected = workspace.storage.contracts.emplace_back(contract);
  projected.schema = with_projections(workspace, resource, contract.schema);
  return projected;
}

}  // namespace ebb::manifest

#include "manifest/fields.hpp"

#include <algorithm>
#include <unordered_set>

#include "manifest/schemas.hpp"
#include "schema/pattern.hpp"
#include "value/parse_number.hpp"

namespace ebb::manifest {
namespace {

using SchemaList = std::vector<const Node*>;

void add_member_schemas(const Node& schema, std::string_view key, SchemaList& found) {
  const auto before = found.size();
  if (const Node* properties = schema.find("properties")) {
    if (const Node* property = properties->find(key)) found.push_back(property);
  }
  if (const Node* patterns = schema.find("patternProperties")) {
    for (const Node* pattern : patterns->children) {
      const schema::Pattern compiled{pattern->key};
      if (compiled.error().empty() && compiled.found_in(key)) found.push_back(pattern);
    }
  }
  const Node* others = schema.find("additionalProperties");
  if (found.size() == before && others && others->is_map()) found.push_back(others);
}

void add_item_schemas(const Node& schema, std::size_t index, SchemaList& found) {
  const Node* items = schema.find("items");
  if (items && items->is_list()) {
    items = index < items->children.size() ? items->children[index] : schema.find("additionalItems");
  }
  if (items) found.push_back(items);
}

/// Appends what the schemas of `group` link to. Conditional branches go to `branches`, which may be `group`.
void follow_links(SchemaList& group, SchemaList& branches, std::unordered_set<const Node*>& seen) {
  const auto add = [&](SchemaList& list, const Node* schema) {
    if (schema && schema->is_map() && seen.insert(schema).second) list.push_back(schema);
  };
  for (std::size_t i = 0; i < group.size(); ++i) {  // NOLINT(modernize-loop-convert): it grows
    for (const Node* keyword : group[i]->children) {
      const auto& name = keyword->key;
      if (name == "$ref") add(group, resolve_schema_ref(*keyword));
      if (name == "x-telo-schema-from") add(group, resolve_schema_from(*keyword));
      if (name == "then" || name == "else") add(branches, keyword);
      if (name != "allOf" && name != "anyOf" && name != "oneOf") continue;
      for (const Node* branch : keyword->children) add(name == "allOf" ? group : branches, branch);
    }
  }
}

void read_reference_slot(Field& field) {
  for (const auto* group : {&field.schemas, &field.alternatives}) {
    for (const Node* schema : *group) {
      const Node* annotation = schema->find("x-telo-ref");
      if (!annotation) continue;
      field.is_reference = true;
      for (const Node* name : slot_kind_names(*annotation)) {
        if (const Kind* kind = find_slot_kind(*name)) field.accepted_kinds.push_back(kind);
      }
      // Branches each add kinds, but a child's annotation replaces its parent's.
      if (group == &field.schemas) return;
    }
  }
}

bool holds_steps(const Field& field) {
  if (field.keyword("x-telo-step-context")) return true;
  const Node* items = field.keyword("items");
  return items && items->text_of("$ref") == "telo://manifest#/$defs/Step";
}

/// The schemas that are written for one part of what `outer` governs, with no link followed yet.
template <class AddSchemas>
Field written_for_part(const Field& outer, const AddSchemas& add_schemas) {
  Field part;
  for (const Node* schema : outer.schemas) add_schemas(*schema, part.schemas);
  for (const Node* schema : outer.alternatives) add_schemas(*schema, part.alternatives);
  return part;
}

Field written_for_member(const Field& map, std::string_view key) {
  return written_for_part(
      map, [key](const Node& schema, SchemaList& found) { add_member_schemas(schema, key, found); });
}

Field written_for_item(const Field& list, std::size_t index) {
  return written_for_part(
      list, [index](const Node& schema, SchemaList& found) { add_item_schemas(schema, index, found); });
}

Field completed(Field field) {
  std::unordered_set<const Node*> seen{field.schemas.begin(), field.schemas.end()};
  seen.insert(field.alternatives.begin(), field.alternatives.end());
  follow_links(field.schemas, field.alternatives, seen);
  follow_links(field.alternatives, field.alternatives, seen);
  read_reference_slot(field);
  field.is_step_list = holds_steps(field);
  return field;
}

}  // namespace

Field root_field(const Node& schema) { return completed({.schemas = {&schema}}); }

Field inner_field(const Field& outer, std::string_view name) {
  const std::optional<std::size_t> index = parse_number<std::size_t>(name);
  if (index && outer.keyword("items")) return completed(written_for_item(outer, *index));
  return completed(written_for_member(outer, name));
}

const Field& FieldIndex::member(const Field& map, std::string_view key) {
  if (&map == &Node::no_field()) return Node::no_field();
  auto& known = members_[&map];
  if (const auto found = known.find(key); found != known.end()) return *found->second;
  const Field& field = intern(written_for_member(map, key));
  known.emplace(key, &field);
  return field;
}

const Field& FieldIndex::item(const Field& list, std::size_t index) {
  return intern(written_for_item(list, index));
}

const Field& FieldIndex::intern(Field written) {
  if (written.schemas.empty() && written.alternatives.empty()) return Node::no_field();
  const auto [entry, added] = fields_.try_emplace({written.schemas, written.alternatives});
  if (added) entry->second = &storage_.fields.emplace_back(completed(std::move(written)));
  return *entry->second;
}

std::vector<std::string> property_names(const Field& field) {
  std::vector<std::string> names;
  for (const auto* group : {&field.schemas, &field.alternatives}) {
    for (const Node* schema : *group) {
      const Node* properties = schema->find("properties");
      if (!properties) continue;
      for (const Node* property : properties->children) names.push_back(property->key);
    }
  }
  std::ranges::sort(names);
  names.erase(std::ranges::unique(names).begin(), names.end());
  return names;
}

}  // namespace ebb::manifest

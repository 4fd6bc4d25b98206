#include "manifest/schemas.hpp"

#include <algorithm>
#include <array>

#include "manifest/load.hpp"
#include "value/text.hpp"

namespace ebb::manifest {
namespace {

constexpr std::string_view kFragmentPrefix = "telo://manifest#/$defs/";

/// `#` stands for the outermost schema around the `$ref`.
const Node* resolve_local_ref(const Node& ref) {
  const auto pointer = ref.text().substr(1);
  const Node* root = ref.parent;
  while (const Node* enclosing = enclosing_schema(*root)) root = enclosing;
  if (pointer.empty()) return root;
  return pointer.starts_with('/') ? root->at(pointer) : nullptr;
}

const Module* module_of_alias(const Module& module, std::string_view alias) {
  if (alias == "Self") return &module;
  const Import* import = module.find_import(alias);
  return import ? import->target : nullptr;
}

void add_lineage(const Node& body, std::vector<const Node*>& visited, std::vector<const Node*>& lineage) {
  if (visited.size() >= kMaxChainLength || std::ranges::find(visited, &body) != visited.end()) return;
  visited.push_back(&body);
  for (const Node* name : type_parent_names(body)) {
    if (const Resource* parent = find_type(*name, name->text()))
      add_lineage(*parent->config, visited, lineage);
  }
  lineage.push_back(&body);
}

}  // namespace

KeywordShape shape_of_keyword(std::string_view keyword) {
  static constexpr std::array<std::string_view, 15> kSchemas{"items",
                                                             "additionalProperties",
                                                             "additionalItems",
                                                             "contains",
                                                             "propertyNames",
                                                             "not",
                                                             "if",
                                                             "then",
                                                             "else",
                                                             "allOf",
                                                             "anyOf",
                                                             "oneOf",
                                                             "prefixItems",
                                                             "unevaluatedItems",
                                                             "unevaluatedProperties"};
  static constexpr std::array<std::string_view, 6> kMaps{
      "properties", "patternProperties", "$defs", "definitions", "dependencies", "dependentSchemas"};
  if (std::ranges::find(kMaps, keyword) != kMaps.end()) return KeywordShape::MapOfSchemas;
  return std::ranges::find(kSchemas, keyword) != kSchemas.end() ? KeywordShape::Schemas : KeywordShape::Data;
}

const Node* enclosing_schema(const Node& schema) {
  const Node* parent = schema.parent;
  if (!parent) return nullptr;
  const auto parent_shape = shape_of_keyword(parent->key);
  const bool in_collection =
      parent_shape == (parent->is_list() ? KeywordShape::Schemas : KeywordShape::MapOfSchemas);
  if (in_collection) return parent->parent;
  return shape_of_keyword(schema.key) == KeywordShape::Schemas ? parent : nullptr;
}

std::vector<const Node*> subschemas(const Node& schema) {
  std::vector<const Node*> found;
  if (!schema.is_map()) return found;
  for (const Node* keyword : schema.children) {
    const auto shape = shape_of_keyword(keyword->key);
    if (shape == KeywordShape::Data) continue;
    if (shape == KeywordShape::MapOfSchemas || keyword->is_list()) {
      found.insert(found.end(), keyword->children.begin(), keyword->children.end());
    } else {
      found.push_back(keyword);
    }
  }
  return found;
}

const Resource* resolve_type_ref(const Node& ref) {
  if (!ref.text().starts_with("telo://")) return nullptr;
  std::string name{ref.text().substr(7)};
  std::ranges::replace(name, '/', '.');
  return find_type(ref, name);
}

const Node* resolve_schema_ref(const Node& ref) {
  const auto address = ref.text();
  if (address.starts_with('#')) return resolve_local_ref(ref);
  if (address.starts_with(kFragmentPrefix)) {
    return ref.module().fragments->at(address.substr(kFragmentPrefix.size()));
  }
  const Resource* type = resolve_type_ref(ref);
  return type ? type->config->find("schema") : nullptr;
}

const Node* resolve_schema_from(const Node& annotation) {
  const auto text = annotation.text();
  const auto slash = text.find('/');
  if (slash == std::string_view::npos) return nullptr;
  const Kind* kind = annotation.module().find_kind(text.substr(0, slash));
  const Node* schema = kind ? kind->document->find("schema") : nullptr;
  return schema ? schema->at(text.substr(slash)) : nullptr;
}

const Resource* find_type(const Node& place, std::string_view name) {
  const Resource* found = nullptr;
  if (const auto dot = name.find('.'); dot == std::string_view::npos) {
    found = (place.scope ? place.scope : place.module().scope)->find(name);
  } else if (const Module* module = module_of_alias(place.module(), name.substr(0, dot))) {
    // A type is only a shape, so it need not be exported.
    const auto exported = module->exported_resources.find(name.substr(dot + 1));
    found = exported != module->exported_resources.end() ? exported->second.resource
                                                         : module->scope->find(name.substr(dot + 1));
  }
  return found && found->kind->capability == Capability::Type ? found : nullptr;
}

const Kind* find_slot_kind(const Node& name) {
  const Module& module = name.module();
  const auto text = name.text();
  const auto hash = text.find('#');
  if (hash == std::string_view::npos) return module.find_kind(text);
  const auto identity = text.substr(0, hash);
  const auto module_name = to_lower_ascii(identity.substr(identity.rfind('/') + 1));
  for (const auto& [spelling, kind] : module.visible_kinds) {
    const Module& owner = *kind->module;
    const bool named = owner.builtin_name == module_name || to_lower_ascii(owner.name) == module_name;
    if (named && kind->name == text.substr(hash + 1)) return kind;
  }
  return nullptr;
}

std::vector<const Node*> slot_kind_names(const Node& annotation) {
  const Node* kinds = annotation.is_map() ? annotation.find("kind") : &annotation;
  if (!kinds) return {};
  return kinds->is_list() ? kinds->children : std::vector{kinds};
}

std::vector<const Node*> schemas_of(const Kind& kind) {
  std::vector<const Node*> schemas;
  for (const Kind* governing = &kind; governing; governing = governing->base ? nullptr : governing->parent) {
    const Node* schema = governing->document->find("schema");
    if (schema && schema->is_map()) schemas.push_back(schema);
  }
  return schemas;
}

std::vector<const Node*> type_parent_names(const Node& body) {
  const Node* parents = body.find("extends");
  if (!parents) return {};
  return parents->is_list() ? parents->children : std::vector{parents};
}

std::vector<const Node*> type_lineage(const Node& body) {
  std::vector<const Node*> visited;
  std::vector<const Node*> lineage;
  add_lineage(body, visited, lineage);
  return lineage;
}

}  // namespace ebb::manifest

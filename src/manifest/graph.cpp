#include "manifest/graph.hpp"

#include <algorithm>

#include "manifest/schemas.hpp"

namespace ebb::manifest {

std::string_view to_string(Capability capability) {
  switch (capability) {
    case Capability::Service:
      return "Telo.Service";
    case Capability::Runnable:
      return "Telo.Runnable";
    case Capability::Invocable:
      return "Telo.Invocable";
    case Capability::Provider:
      return "Telo.Provider";
    case Capability::Mount:
      return "Telo.Mount";
    case Capability::Sink:
      return "Telo.Sink";
    case Capability::Type:
      return "Telo.Type";
    case Capability::None:
      break;
  }
  return {};
}

const Resource* Scope::find(std::string_view name) const {
  for (const Scope* scope = this; scope; scope = scope->parent) {
    if (const auto found = scope->named.find(name); found != scope->named.end()) return found->second;
  }
  return nullptr;
}

std::string Resource::describe() const { return std::string{kind_node->text()} + " '" + name + "'"; }

bool Kind::is_a(const Kind& other) const {
  for (const Kind* kind = this; kind; kind = kind->parent) {
    if (kind == &other) return true;
  }
  return role && role->is_a(other);
}

const Node* Kind::inherited(std::string_view key) const {
  for (const Kind* kind = this; kind; kind = kind->parent) {
    if (const Node* found = kind->document->find(key)) return found;
  }
  return nullptr;
}

Value Kind::config_schema() const {
  auto own_first = schemas_of(*this);
  std::ranges::reverse(own_first);
  Map schema = merge_schemas(own_first);
  // A resource's `kind` and `metadata` are not part of its config, though a schema may list them.
  if (const Value* required = schema.find("required"); required && required->is_list()) {
    List kept;
    for (const auto& name : required->as_list()) {
      if (name != "kind" && name != "metadata") kept.push_back(name);
    }
    schema.set("required", kept);
  }
  return schema;
}

Value Kind::status_schema() const {
  std::vector<const Node*> blocks;
  for (const Kind* kind = this; kind; kind = kind->parent) {
    const Node* status = kind->document->find("status");
    if (status && !kind->base) blocks.insert(blocks.begin(), status);
  }
  return blocks.empty() ? Value{} : Value{merge_schemas(blocks)};
}

const Kind* Module::find_kind(std::string_view qualified_name) const {
  const auto found = visible_kinds.find(qualified_name);
  return found == visible_kinds.end() ? nullptr : found->second;
}

const Import* Module::find_import(std::string_view alias) const {
  const auto found = std::ranges::find(imports, alias, &Import::alias);
  return found == imports.end() ? nullptr : *found;
}

}  // namespace ebb::manifest

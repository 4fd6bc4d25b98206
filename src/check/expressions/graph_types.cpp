#include "check/expressions/graph_types.hpp"

#include "schema/shorthand.hpp"
#include "value/text.hpp"

namespace ebb::check {
namespace {

/// The kind that a reference slot takes, if it takes just one.
const manifest::Kind* sole_kind_of_slot(const manifest::Node& property) {
  const manifest::Node* slot = property.find("x-telo-ref");
  if (slot && slot->is_map()) slot = slot->find("kind");
  return slot && slot->is_string() ? slot->module().find_kind(slot->text()) : nullptr;
}

}  // namespace

void merge_field(cel::Type& container, const std::string& name, const cel::Type& type) {
  const auto [entry, added] = container.fields.emplace(name, &type);
  if (entry->second != &type) entry->second = &cel::kUnknownType;
}

GraphTypes::GraphTypes(const manifest::Graph& graph) {
  for (const manifest::Resource* resource : graph.resources) resources_[resource->module].push_back(resource);
}

const cel::Type& GraphTypes::of_contract(const manifest::Contract* contract, Reading reading) {
  if (!contract) return cel::kUnknownType;
  const cel::Type*& known = contracts_[{contract, reading}];
  if (!known) known = &types_.from_schema(contract->schema, reading);
  return *known;
}

const cel::Type& GraphTypes::of_enforced_contract(const manifest::Contract* contract) {
  if (!contract) return cel::kUnknownType;
  const cel::Type*& known = enforced_contracts_[contract];
  if (!known) known = &types_.from_schema(schema::expand_shorthand(contract->schema));
  return *known;
}

const cel::Type& GraphTypes::of_schema(const manifest::Node& schema, Reading reading) {
  const cel::Type*& known = schemas_[{&schema, reading}];
  if (!known) known = &types_.from_schema(manifest::to_schema(schema), reading);
  return *known;
}

const cel::Type& GraphTypes::settings(const manifest::Module& module, Reading reading) {
  const cel::Type*& known = settings_[{&module, reading}];
  if (!known) {
    known = &add({.fields = {{"variables", &of_declarations(module.variables, reading)},
                             {"secrets", &of_declarations(module.secrets, reading)}}});
  }
  return *known;
}

const cel::Type& GraphTypes::globals(const manifest::Module& module) {
  const cel::Type*& known = globals_[&module];
  if (known) return *known;
  cel::Type& type = add(settings(module, Reading::Strict));
  type.fields.emplace("ports", &of_ports(module.ports));
  type.fields.emplace("resources", &of_resources(module));
  type.fields.emplace("module", &of_metadata(module.metadata));
  known = &type;
  return type;
}

const cel::Type& GraphTypes::of_declarations(const manifest::Node* block, Reading reading) {
  cel::Type& type = add({.kinds = cel::kMap, .vouches_for_fields = true});
  if (!block) return type;
  for (const manifest::Node* entry : block->children)
    type.fields.emplace(entry->key, &of_schema(*entry, reading));
  type.closed = !type.fields.empty();
  return type;
}

const cel::Type& GraphTypes::of_ports(const manifest::Node* block) {
  cel::Type& type = add({.kinds = cel::kMap, .vouches_for_fields = true});
  if (!block) return type;
  for (const manifest::Node* port : block->children) {
    const char* brand = port->text_of("protocol") == "udp" ? "Telo.UdpPort" : "Telo.TcpPort";
    type.fields.emplace(port->key, &add({.kinds = cel::kInt, .brand = brand}));
  }
  type.closed = !type.fields.empty();
  return type;
}

const cel::Type& GraphTypes::of_metadata(const Value& metadata) {
  cel::Type& type = add({.kinds = cel::kMap, .closed = metadata.is_map(), .vouches_for_fields = true});
  if (!metadata.is_map()) return type;
  for (const auto& [name, value] : metadata.as_map()) {
    type.fields.emplace(to_text(name), &add({.kinds = cel::only(value.type())}));
  }
  return type;
}

const cel::Type& GraphTypes::of_resources(const manifest::Module& module) {
  cel::Type& type = add({.kinds = cel::kMap, .closed = true});
  for (const manifest::Resource* resource : resources_[&module]) {
    merge_field(type, resource->name, published(*resource->kind));
  }
  // A resource that could not be loaded has been reported already.
  for (const auto& [name, resource] : module.scope->named) type.fields.emplace(name, &cel::kUnknownType);
  for (const manifest::Import* import : module.imports) {
    cel::Type& exports = add({.kinds = cel::kMap});
    for (const auto& [name, exported] : import->target->exported_resources) {
      exports.fields.emplace(name, &published(*exported.resource->kind));
    }
    merge_field(type, import->alias, exports);
  }
  return type;
}

const cel::Type& GraphTypes::published(const manifest::Kind& kind) {
  const cel::Type*& known = published_[&kind];
  if (known) return *known;
  cel::Type& type = add();
  if (const Value status = kind.status_schema(); status.is_map()) {
    cel::Type& reported = add(types_.from_schema(status));
    reported.closed = !reported.fields.empty();
    type.fields.emplace("status", &reported);
  }
  known = &type;
  return type;
}

const cel::Type& GraphTypes::self(const manifest::Kind& kind) {
  const cel::Type*& known = selves_[&kind];
  if (known) return *known;
  cel::Type& type =
      add({.kinds = cel::kMap, .fields = types_.from_schema(kind.config_schema()).fields, .closed = true});
  for (const manifest::Node* schema : kind.field->schemas) {
    const manifest::Node* properties = schema->find("properties");
    if (!properties) continue;
    for (const manifest::Node* property : properties->children) {
      type.fields.emplace(property->key, &cel::kUnknownType);
      if (const manifest::Kind* held = sole_kind_of_slot(*property))
        type.fields[property->key] = &published(*held);
    }
  }
  for (const char* name : {"name", "kind", "metadata"}) type.fields[name] = &cel::kUnknownType;
  known = &type;
  return type;
}

}  // namespace ebb::check

#include "manifest/contracts.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "manifest/load.hpp"
#include "manifest/projection.hpp"
#include "manifest/schemas.hpp"

namespace ebb::manifest {
namespace {

void report_missing_type(Workspace& workspace, const Node& name) {
  if (name.is_reference() && !name.reference.target) return;
  workspace.diagnostics
      .error(
          "CONTRACT_TYPE_NOT_FOUND", name.position,
          fmt::format("'{}' names the type '{}', which is not declared in scope", name.path(), name.text()))
      .with_help("declare a Telo.JsonSchema with that name");
}

void add_type_rules(Workspace& workspace, const Node& body, Contract& contract) {
  const Node* rules = body.find("rules");
  if (!rules) return;
  for (const Node* rule : rules->children) {
    const Node* condition = rule->find("condition");
    if (!condition || condition->is_reference()) continue;
    try {
      contract.rules.push_back({condition->type == Node::Type::Expression ? condition->expressions[0].ast
                                                                          : cel::parse(condition->text()),
                                std::string{rule->text_of("code")}, std::string{rule->text_of("message")}});
    } catch (const cel::SyntaxError& error) {
      workspace.diagnostics.error(
          "CEL_SYNTAX_ERROR", condition->position,
          fmt::format("CEL syntax error at {}: {}", condition->path(), error.message()));
    }
  }
}

/// `body` has a type's `schema`, `extends` and `rules`.
const Contract* contract_of_body(Workspace& workspace, const Node& body) {
  for (const Node* name : type_parent_names(body)) {
    const Resource* parent = find_type(*name, name->text());
    if (!parent) {
      report_missing_type(workspace, *name);
    } else if (const auto above = type_lineage(*parent->config); std::ranges::count(above, &body) > 0) {
      workspace.diagnostics.error("EXTENDS_CYCLE", name->position,
                                  fmt::format("this type builds on itself through '{}'", name->text()));
    } else if (above.size() >= kMaxChainLength) {
      workspace.diagnostics.error("MANIFEST_TOO_LARGE", name->position,
                                  fmt::format("a chain of types is past the limit of {}", kMaxChainLength));
    }
  }
  Contract& contract = workspace.storage.contracts.emplace_back(type_schema(body));
  const Node* schema = body.find("schema");
  contract.declaration = schema ? schema : &body;
  for (const Node* ancestor : type_lineage(body)) add_type_rules(workspace, *ancestor, contract);
  return &contract;
}

const Contract* contract_at(Workspace& workspace, const Node* node) {
  if (!node || node->is_computed() || (node->is_constant && node->value.is_null())) return nullptr;
  if (node->is_reference()) return node->reference.target ? node->reference.target->declared_type : nullptr;
  if (node->is_string()) {
    const Resource* type = find_type(*node, node->text());
    if (!type) report_missing_type(workspace, *node);
    return type ? type->declared_type : nullptr;
  }
  if (node->find("schema") || node->find("kind")) return contract_of_body(workspace, *node);
  return &workspace.storage.contracts.emplace_back(Contract{.schema = to_schema(*node), .declaration = node});
}

const Contract* nearest_contract(const Kind* kind, const Contract* Kind::* side) {
  while (kind && !(kind->*side)) kind = kind->parent;
  return kind ? kind->*side : nullptr;
}

const Contract* contract_of_resource(Workspace& workspace, const Resource& resource, std::string_view key,
                                     const Contract* of_kind) {
  const Contract* own = contract_at(workspace, resource.config->find(key));
  const Contract* contract = own ? own : of_kind;
  if (!contract || !asks_for_projection(contract->schema)) return contract;
  return &project_contract(workspace, *contract, resource);
}

}  // namespace

void resolve_contracts(Workspace& workspace, std::span<const Kind* const> kinds,
                       std::span<const Resource* const> resources) {
  for (const Resource* resource : resources) {
    if (resource->kind->capability != Capability::Type) continue;
    edit(*resource).declared_type = contract_of_body(workspace, *resource->config);
  }
  for (const Kind* kind : kinds) {
    edit(*kind).input_type = contract_at(workspace, kind->document->find("inputType"));
    edit(*kind).output_type = contract_at(workspace, kind->document->find("outputType"));
  }
  for (const Kind* kind : kinds) {
    edit(*kind).input_type = nearest_contract(kind, &Kind::input_type);
    edit(*kind).output_type = nearest_contract(kind, &Kind::output_type);
  }
  for (const Resource* resource : resources) {
    const Kind& kind = *resource->kind;
    edit(*resource).input_type = contract_of_resource(workspace, *resource, "inputType", kind.input_type);
    edit(*resource).output_type = contract_of_resource(workspace, *resource, "outputType", kind.output_type);
  }
}

}  // namespace ebb::manifest

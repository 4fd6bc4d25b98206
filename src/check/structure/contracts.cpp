#include <algorithm>
#include <unordered_map>

#include <fmt/format.h>

#include "check/passes.hpp"
#include "check/structure/bodies.hpp"
#include "check/structure/validation.hpp"

namespace ebb::check {
namespace {

/// The inputs that a caller must give.
std::vector<std::string> required_inputs(const manifest::Contract* contract) {
  std::vector<std::string> names;
  if (!contract) return names;
  const Value& schema = follow_refs(contract->schema, contract->schema);
  if (!schema["required"].is_list()) return names;
  for (const auto& name : schema["required"].as_list()) {
    if (!name.is_string()) continue;
    const Value& property = schema["properties"][name.as_string()];
    if (!property.is_map() || !property.as_map().contains("default")) names.emplace_back(name.as_string());
  }
  return names;
}

/// True if all that the slot does with its target is run() it.
bool is_run_site(const manifest::Field& slot) {
  return !slot.accepted_kinds.empty() && std::ranges::all_of(slot.accepted_kinds, [](const auto* kind) {
    return kind->canonical_name == "Telo.Runnable" || kind->canonical_name == "Telo.Service";
  });
}

class ContractChecker {
 public:
  explicit ContractChecker(manifest::Diagnostics& diagnostics) : diagnostics_{diagnostics} {}

  void check(const Body& body) {
    body.root->for_each([&](const manifest::Node& node) {
      if (node.reference.target && node.reference.target->input_type) check_call(body, node);
      if (const auto* from = node.field->keyword("x-telo-value-schema-from"); from && body.resource) {
        check_result(body, node, from->text());
      }
    });
  }

 private:
  std::vector<SchemaFault> faults_against(const manifest::Contract& contract, const manifest::Node& node) {
    auto [entry, added] = schemas_.try_emplace(&contract);
    if (added) entry->second = try_compile(contract.schema);
    return entry->second ? find_faults(*entry->second, node) : std::vector<SchemaFault>{};
  }

  void check_call(const Body& body, const manifest::Node& call) {
    const auto* slot = call.field->keyword("x-telo-ref");
    if (call.reference.inputs) {
      check_inputs(body, call, *call.reference.inputs);
    } else if (is_run_site(*call.field)) {
      report_unsupplied(body, call, required_inputs(call.reference.target->input_type),
                        "CONTRACT_INPUTS_AT_RUN_SITE",
                        "which starts it with `run()` and passes no arguments");
    } else if (slot && !slot->find("inputs")) {
      check_inputs_of_slot(body, call);
    }
  }

  void check_inputs(const Body& body, const manifest::Node& call, const manifest::Node& inputs) {
    const auto& target = *call.reference.target;
    const bool nested = is_nested(body.resource) || target.scope->type != manifest::Scope::Type::Module;
    for (const auto& fault : faults_against(*target.input_type, inputs)) {
      auto& diagnostic = report_call_fault(
          diagnostics_, nested, "CONTRACT_INPUTS_MISMATCH", fault.position,
          fmt::format("{}: inputs at '{}' do not satisfy {}'s declared inputType: {}", body.subject,
                      fault.node->path(), target.origin ? target.kind_node->text() : target.name,
                      fault.text()));
      fault.add_help(diagnostic);
      note_contract(diagnostic, *target.input_type);
    }
  }

  /// Where the controller makes the arguments, it makes those that the slot's kind declares.
  void check_inputs_of_slot(const Body& body, const manifest::Node& call) {
    auto missing = required_inputs(call.reference.target->input_type);
    bool declares_any = false;
    for (const auto* kind : call.field->accepted_kinds) {
      if (!kind->input_type) continue;
      declares_any = true;
      std::erase_if(
          missing, [&](const auto& name) { return !kind->input_type->schema["properties"][name].is_null(); });
    }
    if (!declares_any) return;
    report_unsupplied(body, call, missing, "CONTRACT_SLOT_INPUTS_UNSATISFIABLE",
                      "where it gets only the inputs of the slot's declared kind");
  }

  void report_unsupplied(const Body& body, const manifest::Node& call,
                         const std::vector<std::string>& missing, std::string code, std::string_view site) {
    if (missing.empty()) return;
    const auto& target = *call.reference.target;
    auto& diagnostic = report_call_fault(
        diagnostics_, is_nested(body.resource), std::move(code), call.position,
        fmt::format("{}: '{}' is wired at '{}', {}, but its contract requires '{}'", body.subject,
                    target.name, call.path(), site, fmt::join(missing, "', '")));
    diagnostic.with_help("invoke it from a step with `inputs`, or give those inputs a default");
    note_contract(diagnostic, *target.input_type);
  }

  void check_result(const Body& body, const manifest::Node& value, std::string_view field) {
    const auto* declared = body.root->find(field);
    if (!declared) return;
    const auto* contract = declared->reference.target ? declared->reference.target->declared_type : nullptr;
    if (field == "outputType") contract = body.resource->output_type;
    if (!contract) return;
    const bool nested = body.resource->scope->type != manifest::Scope::Type::Module;
    for (const auto& fault : faults_against(*contract, value)) {
      auto& diagnostic =
          report_call_fault(diagnostics_, nested, "SCHEMA_VIOLATION", fault.position,
                            fmt::format("{}: `{}` does not satisfy the type declared at `{}`: {}",
                                        body.subject, value.path(), field, fault.text()));
      fault.add_help(diagnostic);
      note_contract(diagnostic, *contract);
    }
  }

  static void note_contract(manifest::Diagnostic& diagnostic, const manifest::Contract& contract) {
    if (contract.declaration->module().is_builtin()) return;
    diagnostic.with_note(heading_of(*contract.declaration), "the contract is declared here");
  }

  manifest::Diagnostics& diagnostics_;
  std::unordered_map<const manifest::Contract*, std::optional<schema::Schema>> schemas_;
};

}  // namespace

void check_contracts(const manifest::Graph& graph, manifest::Diagnostics& diagnostics) {
  ContractChecker checker{diagnostics};
  for (const auto& body : checked_bodies(graph)) checker.check(body);
}

}  // namespace ebb::check

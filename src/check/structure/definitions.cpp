#include <algorithm>

#include <fmt/format.h>

#include "check/passes.hpp"
#include "check/structure/bodies.hpp"
#include "check/structure/validation.hpp"
#include "manifest/schemas.hpp"

namespace ebb::check {
namespace {

using DelegateVerb = manifest::Kind::Delegate::Verb;

bool has_own_implementation(const manifest::Kind& kind) {
  return !kind.is_abstract && (kind.body || !kind.controllers.empty() || kind.module->is_builtin());
}

bool inherits_implementation(const manifest::Kind& kind) {
  if (has_own_implementation(kind)) return false;
  return kind.parent && (has_own_implementation(*kind.parent) || inherits_implementation(*kind.parent));
}

/// True if a schema has, however deep, a list of steps or a reference that it may call.
bool has_callable_slot(const manifest::Node& schema) {
  const bool is_slot = schema.find("x-telo-step-context") ||
                       schema.text_of("$ref").ends_with("#/$defs/Step") ||
                       (schema.at("x-telo-ref/use") && schema.at("x-telo-ref/use")->text() == "call");
  return is_slot || std::ranges::any_of(manifest::subschemas(schema),
                                        [](const auto* inner) { return has_callable_slot(*inner); });
}

class DefinitionChecker {
 public:
  DefinitionChecker(const manifest::Kind& kind, manifest::Diagnostics& diagnostics)
      : kind_{kind}, document_{*kind.document}, diagnostics_{diagnostics} {}

  void check(const schema::Schema& grammar) {
    check_fields(grammar);
    check_throws_and_status();
    for (const auto& delegate : kind_.delegates) check_delegate(delegate);
    check_implementation();
    check_base();
    check_mapping("inputType", "inputs");
    check_mapping("outputType", "result");
  }

 private:
  manifest::Diagnostic& report(std::string code, const manifest::Node& node, std::string_view fault) {
    return diagnostics_.error(std::move(code), heading_of(node),
                              fmt::format("{}: {}", describe(kind_), fault));
  }

  void check_fields(const schema::Schema& grammar) {
    report_faults(diagnostics_, "SCHEMA_VIOLATION", describe(kind_), grammar, document_);
    const auto& declared = grammar.document()["properties"].as_map();
    std::vector<std::string> known;
    for (const auto& [name, property] : declared) known.emplace_back(name.as_string());
    for (const auto* member : document_.children) {
      if (declared.contains(member->key) || member->key.starts_with("x-")) continue;
      report_stray_member(diagnostics_, describe(kind_), *member, known);
    }
    if (kind_.is_abstract && (kind_.body || !kind_.controllers.empty())) {
      report("SCHEMA_VIOLATION", *document_.find("kind"),
             "an abstract kind has no controllers and no template")
          .with_help("make it a Telo.Definition");
    }
  }

  void check_throws_and_status() {
    const auto* inherit = document_.at("throws/inherit");
    const auto has_slot = [](const auto* schema) { return has_callable_slot(*schema); };
    if (inherit && inherit->value == true && std::ranges::none_of(manifest::schemas_of(kind_), has_slot)) {
      report("INHERIT_WITHOUT_STEP_CONTEXT", *inherit,
             "it declares throws.inherit, but its schema declares no step body")
          .with_help(R"(give an array field the items {$ref: "telo://manifest#/$defs/Step"})");
    }
    if (const auto* required = document_.at("status/required")) {
      report("OBSERVED_STATE_REQUIRED_FORBIDDEN", *required, "'status:' must not declare 'required:'")
          .with_help(
              "every field is mandatory once the resource has run; give one that may be absent a nullable "
              "type");
    }
  }

  void check_delegate(const manifest::Kind::Delegate& delegate) {
    if (delegate.verb == DelegateVerb::Provide) {
      check_sole_delegate(delegate, manifest::Capability::Provider, "PROVIDE_ON_NON_PROVIDER",
                          "PROVIDE_DISPATCHER_CONFLICT");
    } else if (delegate.verb == DelegateVerb::Mount) {
      check_sole_delegate(delegate, manifest::Capability::Mount, "MOUNT_ON_NON_MOUNT",
                          "MOUNT_DISPATCHER_CONFLICT");
    }
    if (!delegate.target) return;
    check_delegate_target(delegate);
    const bool passes_inputs =
        delegate.verb == DelegateVerb::Invoke || delegate.verb == DelegateVerb::Provide;
    if (!passes_inputs) return;
    check_mapping_shape(kind_.inputs, delegate.target->input_type, delegate.target->kind_node->text());
    const bool is_inherited = kind_.parent && kind_.parent->output_type == kind_.output_type;
    check_mapping_shape(kind_.result, kind_.output_type,
                        is_inherited ? document_.text_of("extends") : kind_.name);
  }

  void check_sole_delegate(const manifest::Kind::Delegate& delegate, manifest::Capability needed,
                           std::string wrong_capability_code, const std::string& conflict_code) {
    const auto& key = delegate.node->key;
    if (kind_.capability != needed) {
      report(std::move(wrong_capability_code), *delegate.node,
             fmt::format("'{}:' is only valid on definitions with 'capability: {}'", key, to_string(needed)));
    }
    if (const auto& first = kind_.delegates.front(); &first != &delegate) {
      report(conflict_code, *delegate.node,
             fmt::format("'{}:' cannot co-exist with '{}:'", key, first.node->key))
          .with_help("keep one of the two");
    }
  }

  void check_delegate_target(const manifest::Kind::Delegate& delegate) {
    const auto& target = *delegate.target;
    const auto capability = target.kind->capability;
    const auto refuse = [&](std::string code, std::string_view needed) {
      report(std::move(code), *delegate.node,
             fmt::format("'{}:' requires a {} target, and {} is a {}", delegate.node->key, needed,
                         target.describe(), to_string(capability)));
    };
    const bool is_known = capability != manifest::Capability::None;
    if (delegate.verb == DelegateVerb::Provide && is_known && capability != manifest::Capability::Invocable) {
      refuse("PROVIDE_TARGET_NOT_INVOCABLE", "Telo.Invocable");
    } else if (delegate.verb == DelegateVerb::Mount && is_known &&
               capability != manifest::Capability::Mount) {
      refuse("MOUNT_TARGET_NOT_MOUNTABLE", "Telo.Mount");
    }
    const auto* stated = delegate.node->find("kind");
    if (stated && kind_.module->find_kind(stated->text()) != target.kind) {
      report(delegate.verb == DelegateVerb::Provide ? "PROVIDE_KIND_MISMATCH" : "TEMPLATE_TARGET_MISMATCH",
             *stated,
             fmt::format("'{}: {}' disagrees with the entry that it names, {}", stated->path(),
                         stated->text(), target.describe()))
          .with_note(target.kind_node->position, "the entry is here");
    }
  }

  void check_mapping_shape(const manifest::Node* mapping, const manifest::Contract* contract,
                           std::string_view owner) {
    const auto shape = mapping && contract ? try_compile(contract->schema) : std::nullopt;
    if (!shape) return;
    report_faults(diagnostics_, "TEMPLATE_TARGET_MISMATCH",
                  fmt::format("{}: {} does not satisfy {}'s contract", describe(kind_), mapping->key, owner),
                  *shape, *mapping);
  }

  void check_implementation() {
    const auto* capability = document_.find("capability");
    const bool provides =
        std::ranges::count(kind_.delegates, DelegateVerb::Provide, &manifest::Kind::Delegate::verb) > 0;
    // A library that is checked as a file named module.yaml is one whose controllers a program registers.
    const bool is_registered = kind_.module->file->path.ends_with("module.yaml");
    if (!capability || capability->text() != "Telo.Provider" || kind_.is_abstract || is_registered) return;
    if (provides || !kind_.controllers.empty() || inherits_implementation(kind_)) return;
    report("PROVIDER_MISSING_IMPLEMENTATION", *capability,
           "'capability: Telo.Provider' requires either 'controllers:' or 'provide:'");
  }

  void check_base() {
    if (!kind_.base) return;
    if (!document_.find("extends")) {
      report("SCHEMA_VIOLATION", *kind_.base,
             "'base' is the config of a parent, and the kind 'extends' none");
    }
    const auto parent_schema = kind_.parent ? try_compile(kind_.parent->config_schema()) : std::nullopt;
    if (!parent_schema) return;
    for (const auto& fault : find_faults(*parent_schema, *kind_.base)) {
      std::string code = "BASE_SCHEMA_MISMATCH";
      auto text =
          fmt::format("'{}' does not match the parent field's schema: {}", fault.node->path(), fault.text());
      if (fault.issue.keyword == "required") {
        code = "BASE_MISSING_REQUIRED";
        text = fmt::format("'{}' does not set required parent field '{}'", fault.node->path(),
                           fault.issue.property);
      } else if (fault.issue.keyword == "additionalProperties") {
        code = "BASE_UNKNOWN_FIELD";
        text = fmt::format("'{}.{}' is not a field of the parent kind's schema", fault.node->path(),
                           fault.issue.property);
      }
      fault.add_help(diagnostics_.error(code, fault.position, fmt::format("{}: {}", describe(kind_), text)));
    }
  }

  void check_mapping(std::string_view contract_key, std::string_view mapping_key) {
    const auto* contract = document_.find(contract_key);
    if (!contract || document_.find(mapping_key) || !inherits_implementation(kind_)) return;
    report("CONTRACT_MISSING_MAPPING", *contract,
           fmt::format(
               "it declares its own `{}` but inherits its controller, and no `{}:` mapping bridges the two",
               contract_key, mapping_key))
        .with_help(fmt::format("add `{}:`, or drop `{}` to keep the parent's", mapping_key, contract_key));
  }

  const manifest::Kind& kind_;
  const manifest::Node& document_;
  manifest::Diagnostics& diagnostics_;
};

}  // namespace

void check_definitions(const manifest::Graph& graph, manifest::Diagnostics& diagnostics) {
  const auto kinds = checked_kinds(graph);
  if (kinds.empty()) return;
  const auto grammar =
      schema::Schema::compile(manifest::to_schema(*graph.root->fragments->find("Definition")));
  for (const auto* kind : kinds) DefinitionChecker{*kind, diagnostics}.check(grammar);
}

}  // namespace ebb::check

#include <algorithm>
#include <unordered_map>

#include <fmt/format.h>

#include "check/passes.hpp"
#include "check/structure/bodies.hpp"
#include "check/structure/validation.hpp"
#include "manifest/fields.hpp"

namespace ebb::check {
namespace {

/// The `x-telo-schema-from` that governs `node`, here or further up. May be null.
const manifest::Node* borrowed_schema_at(const manifest::Node* node) {
  while (node && !node->field->keyword("x-telo-schema-from")) node = node->parent;
  return node ? node->field->keyword("x-telo-schema-from") : nullptr;
}

class ConfigChecker {
 public:
  explicit ConfigChecker(manifest::Diagnostics& diagnostics) : diagnostics_{diagnostics} {}

  void check(const manifest::Resource& resource) {
    if (resource.kind->is_abstract) {
      diagnostics_
          .error("ABSTRACT_KIND_INSTANTIATED", resource.kind_node->position,
                 fmt::format("{}: the kind is abstract, and cannot be instantiated", resource.describe()))
          .with_help("use a kind that extends it");
      return;
    }
    auto [entry, added] = schemas_.try_emplace(resource.kind);
    if (added) entry->second = try_compile(resource.kind->config_schema());
    if (!entry->second) return;
    check_against_schema(resource, *entry->second);
    check_undeclared_fields(resource, entry->second->document());
    resource.config->for_each([&](const manifest::Node& node) {
      check_schema_from_sibling(resource, node);
      if (node.is_map() && node.field->keyword("x-ebb-warn-unknown")) check_unknown_members(resource, node);
    });
    if (resource.kind->capability == manifest::Capability::Sink &&
        resource.config->text_of("on_full") == "block") {
      diagnostics_
          .error("LOG_SINK_ON_FULL_UNSUPPORTED", resource.config->find("on_full")->position,
                 fmt::format("{}: on_full: block is not supported, since it would stall a loop",
                             resource.describe()))
          .with_help("leave it out");
    }
  }

 private:
  void check_against_schema(const manifest::Resource& resource, const schema::Schema& schema) {
    for (const auto& fault : find_faults(schema, *resource.config)) {
      const auto* borrowed = borrowed_schema_at(fault.node);
      fault.add_help(diagnostics_.error(borrowed ? "DEPENDENT_SCHEMA_MISMATCH" : "SCHEMA_VIOLATION",
                                        fault.position,
                                        fmt::format("{}: {}", resource.describe(), fault.text())));
    }
  }

  /// A schema that lists properties and says nothing of others is open, but no controller reads the others.
  void check_undeclared_fields(const manifest::Resource& resource, const Value& schema) {
    if (!schema["additionalProperties"].is_null() || !schema["properties"].is_map()) return;
    for (const auto* member : resource.config->children) {
      const bool is_contract = member->key == "inputType" || member->key == "outputType";
      if (is_contract || member->field != &manifest::Node::no_field()) continue;
      const auto known = manifest::property_names(*resource.kind->field);
      if (member->key == "inputs" && member->is_map() && !schema["properties"]["inputType"].is_null()) {
        report_call_fault(
            diagnostics_, is_nested(&resource), "CONTRACT_INPUTS_SCHEMA_FORM", member->key_position,
            fmt::format("{}: `inputs:` no longer declares an input contract", resource.describe()))
            .with_help(
                "move the properties to `inputType: {kind: Telo.JsonSchema, schema: {properties: ...}}`");
      } else {
        report_stray_member(diagnostics_, resource.describe(), *member, known);
      }
    }
  }

  void check_unknown_members(const manifest::Resource& resource, const manifest::Node& map) {
    const auto known = manifest::property_names(*map.field);
    for (const auto* member : map.children) {
      if (!std::ranges::binary_search(known, member->key))
        report_stray_member(diagnostics_, resource.describe(), *member, known);
    }
  }

  /// `x-telo-schema-from: field/pointer` takes the schema from the resource that `field` refers to, or else
  /// from that resource's kind. With a leading slash, `field` is at the top of the config.
  void check_schema_from_sibling(const manifest::Resource& resource, const manifest::Node& node) {
    const auto* annotation = node.parent ? node.field->keyword("x-telo-schema-from") : nullptr;
    if (!annotation) return;
    const auto text = annotation->text();
    const auto slash = std::min(text.find('/', 1), text.size());
    const auto* anchor = (text.starts_with('/') ? resource.config : node.parent)->at(text.substr(0, slash));
    const auto* target = anchor ? anchor->reference.target : nullptr;
    if (!target) return;

    const auto pointer = text.substr(slash);
    const auto* kind_schema = target->kind->document->find("schema");
    const auto* source = target->config->at(pointer);
    if (!source && kind_schema) source = kind_schema->at(pointer);
    if (!source) {
      diagnostics_.error("SCHEMA_FROM_MISSING_PATH", heading_of(node),
                         fmt::format("{}: '{}' takes its schema from {}, which has no schema path '{}'",
                                     resource.describe(), node.path(), target->describe(), pointer));
    } else if (const auto shape = try_compile(manifest::to_schema(*source))) {
      report_faults(diagnostics_, "DEPENDENT_SCHEMA_MISMATCH",
                    fmt::format("{}: '{}' does not match the schema that '{}' declares at '{}'",
                                resource.describe(), node.path(), target->name, pointer),
                    *shape, node);
    }
  }

  manifest::Diagnostics& diagnostics_;
  std::unordered_map<const manifest::Kind*, std::optional<schema::Schema>> schemas_;
};

}  // namespace

void check_configs(const manifest::Graph& graph, manifest::Diagnostics& diagnostics) {
  ConfigChecker checker{diagnostics};
  for (const auto* resource : graph.resources) {
    if (!resource->module->is_builtin()) checker.check(*resource);
  }
}

}  // namespace ebb::check

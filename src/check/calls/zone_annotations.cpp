#include <algorithm>

#include <fmt/format.h>

#include "check/calls/passes.hpp"
#include "check/separate_run.hpp"
#include "manifest/schemas.hpp"

namespace ebb::check {
namespace {

void report_misplaced_annotation(const manifest::Node& annotation, std::string_view proper_place,
                                 manifest::Diagnostics& diagnostics) {
  diagnostics
      .error("ZONE_ANNOTATION_INVALID", annotation.key_position,
             fmt::format("{} has no effect here", annotation.key))
      .with_help(fmt::format("move it {}", proper_place));
}

void check_separate_run(const manifest::Node& annotation, manifest::Diagnostics& diagnostics) {
  const auto is_known = [](const manifest::Node* member) {
    return member->is_string() && (member->key == "reason" || member->key == "rejoinedBy");
  };
  if (!annotation.text_of("reason").empty() && std::ranges::all_of(annotation.children, is_known)) return;
  diagnostics
      .error("ZONE_ANNOTATION_INVALID", annotation.position, fmt::format("{} is malformed", kSeparateRun))
      .with_help("write `{ reason: <why> }`, with an optional `rejoinedBy: <field>`");
}

void check_zone_annotation(const manifest::Node& node, bool at_root, manifest::Diagnostics& diagnostics) {
  if (node.key == manifest::kRequiresZone) {
    manifest::read_required_zone(node, &diagnostics);
  } else if (node.key == manifest::kProvidesZone) {
    manifest::read_provided_zone(node, &diagnostics);
    if (at_root) report_misplaced_annotation(node, "to the field that holds the body", diagnostics);
  } else if (node.key == manifest::kViolatesZone) {
    manifest::read_violated_attributes(node, &diagnostics);
    if (!at_root) report_misplaced_annotation(node, "to the root of the kind's schema", diagnostics);
  } else if (node.key == kSeparateRun) {
    check_separate_run(node, diagnostics);
    if (at_root) report_misplaced_annotation(node, "to the field that holds the body", diagnostics);
  }
}

/// Only a schema's keywords are annotations: what stands under `default` or `enum`, or names a property, is
/// not.
void check_schema_annotations(const manifest::Node& schema, bool is_root,
                              manifest::Diagnostics& diagnostics) {
  for (const auto* keyword : schema.children) check_zone_annotation(*keyword, is_root, diagnostics);
  for (const auto* inner : manifest::subschemas(schema)) check_schema_annotations(*inner, false, diagnostics);
}

void check_declared_codes(const manifest::Kind& kind, manifest::Diagnostics& diagnostics) {
  const auto* codes = kind.document->at("throws/codes");
  if (!codes) return;
  for (const auto* code : codes->children) {
    if (code->key != "ERR_ZONE_ANNOTATION_MISSING" && code->key != "ERR_ZONE_UNRESOLVED") continue;
    diagnostics
        .warning("ZONE_DEFECT_DECLARED", code->key_position,
                 fmt::format("the kind '{}' declares {} in `throws`, but that code reports a defect of the "
                             "kind, which no caller can handle",
                             kind.name, code->key))
        .with_help("remove it; of the zones' codes, only ERR_ZONE_REQUIRED may be declared");
  }
}

}  // namespace

void check_zone_annotations(const manifest::Graph& graph, manifest::Diagnostics& diagnostics) {
  for (const auto* module : graph.modules) {
    for (const auto* kind : module->kinds) {
      if (const auto* schema = kind->document->find("schema"))
        check_schema_annotations(*schema, true, diagnostics);
      check_declared_codes(*kind, diagnostics);
    }
  }
}

}  // namespace ebb::check

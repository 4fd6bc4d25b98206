#include <algorithm>

#include <fmt/format.h>

#include "check/calls/passes.hpp"
#include "check/separate_run.hpp"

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

void check_zone_annotation(const manifest::Node& node, const manifest::Node& schema,
                           manifest::Diagnostics& diagnostics) {
  const bool at_root = node.parent == &schema;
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

}  // namespace

void check_zone_annotations(const manifest::Graph& graph, manifest::Diagnostics& diagnostics) {
  for (const auto* module : graph.modules) {
    for (const auto* kind : module->kinds) {
      const auto* schema = kind->document ? kind->document->find("schema") : nullptr;
      if (schema)
        schema->for_each([&](const auto& node) { check_zone_annotation(node, *schema, diagnostics); });
    }
  }
}

}  // namespace ebb::check

#include <algorithm>

#include <fmt/format.h>

#include "check/passes.hpp"
#include "check/structure/bodies.hpp"
#include "manifest/uses.hpp"

namespace ebb::check {
namespace {

/// A step can call whatever has an entry point, though its slot names only Telo.Executable.
bool can_be_a_step(manifest::Capability capability) {
  return capability != manifest::Capability::Mount && capability != manifest::Capability::Type &&
         capability != manifest::Capability::Sink;
}

/// The spellings, in the module of `place`, of the concrete kinds that its slot accepts.
std::vector<std::string> fitting_kinds(const manifest::Node& place) {
  std::vector<std::string> names;
  for (const auto& [name, kind] : place.module().visible_kinds) {
    const auto fits = [kind = kind](const manifest::Kind* accepted) { return kind->is_a(*accepted); };
    if (!kind->is_abstract && std::ranges::any_of(place.field->accepted_kinds, fits)) names.push_back(name);
  }
  return names;
}

std::optional<std::string> find_kind_mismatch(const manifest::Node& node) {
  const auto& kind = *node.reference.target->kind;
  const auto written = node.reference.target->kind_node->text();
  const auto& accepted = node.field->accepted_kinds;
  if (node.key == "invoke" && node.parent->parent && node.parent->parent->field->is_step_list) {
    if (can_be_a_step(kind.capability)) return std::nullopt;
    return fmt::format("'{}' is a {} and cannot be invoked in a step", written, to_string(kind.capability));
  }
  if (accepted.empty() || std::ranges::any_of(accepted, [&](const auto* slot) { return kind.is_a(*slot); })) {
    return std::nullopt;
  }
  std::vector<std::string> names;
  names.reserve(accepted.size());
  for (const auto* slot : accepted) names.push_back(slot->canonical_name);
  return fmt::format("'{}' does not {} '{}'", written,
                     accepted.front()->is_abstract ? "implement" : "match required",
                     fmt::join(names, "' or '"));
}

void check_target_kind(const Body& body, const manifest::Node& node, manifest::Diagnostics& diagnostics) {
  const auto mismatch = find_kind_mismatch(node);
  if (!mismatch) return;
  const auto& target = *node.reference.target;
  const bool may_work = !node.reference.uses.dependency && can_be_a_step(target.kind->capability);
  auto& diagnostic = report_call_fault(
      diagnostics, may_work && is_nested(body.resource), "REFERENCE_KIND_MISMATCH", node.position,
      fmt::format("{}: reference at '{}': {}", body.subject, node.path(), *mismatch));
  if (!target.origin)
    diagnostic.with_note(target.kind_node->position, fmt::format("'{}' is declared here", target.name));
  const bool is_started_only = node.parent->field->is_step_list || node.key == "ref";
  if (is_started_only && target.kind->capability == manifest::Capability::Invocable) {
    diagnostic.with_help(fmt::format("call it with a step: `- invoke: !ref {}`", node.text()));
    // Telo's check can pass this. It fails only if the target is reached.
    diagnostic.severity = manifest::Severity::Warning;
  } else if (const auto names = fitting_kinds(node); !names.empty()) {
    diagnostic.with_help(fmt::format("kinds that fit: {}", fmt::join(names, ", ")));
  }
}

void check_use_selector(const Body& body, const manifest::Node& node, manifest::Diagnostics& diagnostics) {
  const auto* selector = manifest::use_selector(node);
  // A template may pass its own field on, which is a literal wherever the template is used.
  if (!selector || selector->is_constant || selector->self_path()) return;
  diagnostics
      .error("X_TELO_REF_DYNAMIC_SELECTOR", selector->position,
             fmt::format("{}: '{}' decides how '{}' is called, so it cannot be a CEL expression",
                         body.subject, selector->path(), node.path()))
      .with_help("write a literal, and declare one resource for each case");
}

}  // namespace

void check_references(const manifest::Graph& graph, manifest::Diagnostics& diagnostics) {
  for (const auto& body : checked_bodies(graph)) {
    body.root->for_each([&](const manifest::Node& node) {
      if (!node.reference.target || !node.field->is_reference) return;
      check_target_kind(body, node, diagnostics);
      check_use_selector(body, node, diagnostics);
    });
  }
}

}  // namespace ebb::check

#include "modules/effect/checks/checks.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "modules/effect/controllers.hpp"

namespace ebb::modules::effect {

bool is_effect_kind(const check::Vertex& vertex, std::string_view name) {
  for (const manifest::Kind* kind = vertex.resource ? vertex.resource->kind : nullptr; kind;
       kind = kind->parent) {
    if (kind->body) return false;
    if (kind->module->builtin_name == "effect" && kind->name == name) return true;
  }
  return false;
}

const manifest::Node* effective_field(const manifest::Resource& resource, std::string_view name) {
  const manifest::Node* field = resource.config->find(name);
  bool is_first_base = true;
  for (const manifest::Kind* kind = resource.kind; kind; kind = kind->parent) {
    if (!kind->base) continue;
    field = kind->base->find(name);
    const auto path = field && is_first_base ? field->self_path() : std::nullopt;
    if (path) field = resource.config->at(fmt::format("{}", fmt::join(*path, "/")));
    is_first_base = false;
  }
  return field;
}

void check_actions(const manifest::Graph& graph, manifest::Diagnostics& diagnostics) {
  if (std::ranges::none_of(graph.modules,
                           [](const manifest::Module* module) { return module->builtin_name == "effect"; }))
    return;
  const check::CallGraph calls{graph};
  check_recovery_required(calls, diagnostics);
  check_actions_outlived(calls, *graph.root, diagnostics);
  check_separate_runs(calls, *graph.root, diagnostics);
  check_duplicate_ids(calls, diagnostics);
  check_recover_fields(calls, diagnostics);
  check_stored_secrets(calls, diagnostics);
}

}  // namespace ebb::modules::effect

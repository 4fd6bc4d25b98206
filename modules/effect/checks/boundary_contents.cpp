#include <fmt/format.h>

#include "modules/effect/checks/checks.hpp"

namespace ebb::modules::effect {
namespace {

bool is_required_boundary(const check::Vertex& vertex) {
  if (!is_effect_kind(vertex, "Boundary")) return false;
  const manifest::Node* recovery = effective_field(*vertex.resource, "recovery");
  return !recovery || recovery->text() == "required";
}

}  // namespace

void check_recovery_required(const check::CallGraph& calls, manifest::Diagnostics& diagnostics) {
  const auto opens = [](const check::Region& region) { return is_required_boundary(*region.provider); };
  // Only the nearest boundary counts.
  const auto follows = [](const check::Edge& edge) {
    const check::Vertex& caller = *edge.caller;
    return is_required_boundary(caller) ||
           (!is_effect_kind(caller, "Boundary") && !is_effect_kind(caller, "Scope"));
  };
  const check::Containment required{calls, opens, follows};
  for (const auto& inside : required.contents()) {
    const check::Vertex& action = *inside.vertex;
    if (!is_effect_kind(action, "Action") || effective_field(*action.resource, "recover")) continue;
    auto& diagnostic =
        diagnostics.error("EFFECT_RECOVERY_REQUIRED", action.resource->position,
                          fmt::format("{} cannot be undone, but runs inside {}, which requires that",
                                      action.describe(), inside.region->provider->describe()));
    diagnostic.with_label("has no `recover`")
        .with_help("give it a `recover`, call it outside the boundary, or set `recovery: best-effort` there");
    required.add_path(diagnostic, inside);
  }
}

}  // namespace ebb::modules::effect

#include <deque>
#include <ranges>
#include <unordered_map>

#include <fmt/format.h>

#include "modules/effect/checks/checks.hpp"

namespace ebb::modules::effect {
namespace {

bool is_required_boundary(const check::Vertex& vertex) {
  if (!is_effect_kind(vertex, "Boundary")) return false;
  const manifest::Node* recovery = effective_field(*vertex.resource, "recovery");
  return !recovery || recovery->text() == "required";
}

bool has_undo(const check::Vertex& vertex) {
  if (!is_effect_kind(vertex, "Action")) return false;
  const manifest::Node* recover = effective_field(*vertex.resource, "recover");
  return recover && !recover->find("unneeded");
}

/// A shortest way from `owner` down to `action` on which the context is kept. Empty if there is none.
std::vector<const check::Edge*> way_between(const check::Vertex& owner, const check::Vertex& action) {
  // The search goes upwards, because only what is inside a `with:` can name what it declares.
  std::unordered_map<const check::Vertex*, const check::Edge*> next_hop{{&action, nullptr}};
  for (std::deque pending{&action}; !pending.empty() && !next_hop.contains(&owner); pending.pop_front()) {
    for (const check::Edge* call : pending.front()->callers) {
      if (call->can_keep_context() && next_hop.emplace(call->caller, call).second)
        pending.push_back(call->caller);
    }
  }
  std::vector<const check::Edge*> way;
  for (const check::Edge* hop = next_hop[&owner]; hop; hop = next_hop[hop->callee]) way.push_back(hop);
  return way;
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
        .with_help(
            "give it a `recover`, queue it with `Effect.AfterKept`, call it outside the boundary, or set "
            "`recovery: best-effort` there");
    required.add_path(diagnostic, inside);
  }
}

void check_actions_outlived(const check::CallGraph& calls, const manifest::Module& root,
                            manifest::Diagnostics& diagnostics) {
  const check::Containment bounded{
      calls, [](const check::Region& region) { return is_effect_kind(*region.provider, "Boundary"); }};
  for (const check::Vertex& action : calls.vertices()) {
    const auto* owner = action.with_owner && has_undo(action) ? bounded.find(*action.with_owner) : nullptr;
    if (!owner) continue;
    const auto way = way_between(*owner->vertex, action);
    if (way.empty()) continue;
    const check::Vertex& boundary = *owner->region->provider;
    // A warning that stands in a library is not shown to its importer.
    const check::Vertex& blamed = action.resource->module == &root ? action : boundary;
    auto& diagnostic = diagnostics.warning(
        "EFFECT_RECOVERY_REQUIRED", blamed.resource->position,
        fmt::format(
            "{} exists only while {} runs, so {} could not undo it later, and the call will be refused",
            action.describe(), owner->vertex->describe(), boundary.describe()));
    diagnostic.with_help("declare the action at the top level, not under `with:`");
    bounded.add_path(diagnostic, *owner);
    for (const check::Edge* hop : way | std::views::take(check::kMaxShownHops))
      diagnostic.with_note(hop->site->position, check::describe_hop(*hop));
  }
}

}  // namespace ebb::modules::effect

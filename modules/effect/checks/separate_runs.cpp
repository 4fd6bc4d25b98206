#include <algorithm>
#include <array>
#include <deque>

#include <fmt/format.h>

#include "check/separate_run.hpp"
#include "modules/effect/checks/checks.hpp"

namespace ebb::modules::effect {
namespace {

/// For each vertex, the nearest action that it calls or that a run which it starts does. Null if none.
std::vector<const check::Vertex*> nearest_actions(const check::CallGraph& calls) {
  std::vector<const check::Vertex*> nearest(calls.vertices().size());
  std::deque<const check::Vertex*> pending;
  for (const check::Vertex& vertex : calls.vertices()) {
    if (!is_effect_kind(vertex, "Action")) continue;
    nearest[vertex.id] = &vertex;
    pending.push_back(&vertex);
  }
  for (; !pending.empty(); pending.pop_front()) {
    for (const check::Edge* call : pending.front()->callers) {
      if (nearest[call->caller->id] || (!call->can_keep_context() && !call->separate_run)) continue;
      nearest[call->caller->id] = nearest[call->callee->id];
      pending.push_back(call->caller);
    }
  }
  return nearest;
}

void warn_of_run(const check::Containment& bounded, const check::Containment::Inside& starter,
                 const check::Edge& start, const check::Vertex& action, const manifest::Module& root,
                 manifest::Diagnostics& diagnostics) {
  const check::Vertex& boundary = *starter.region->provider;
  // A warning that stands in a library is not shown to its importer.
  const std::array places{starter.edge->site->position, boundary.resource->position,
                          starter.vertex->resource->position, action.resource->position};
  const auto* const shown = std::ranges::find_if(
      places, [&](const manifest::Position& place) { return place.file && place.file->module == &root; });
  if (shown == places.end()) return;
  auto& diagnostic = diagnostics.warning(
      "EFFECT_RUN_OUTSIDE_BOUNDARY", *shown,
      fmt::format("{} starts a run that does not join {}, whose rollback would leave {} standing: {}",
                  starter.vertex->describe(), boundary.describe(), action.describe(),
                  check::reason_for_separate_run(*start.separate_run)));
  diagnostic.with_help(
      fmt::format("move '{}' into the run's steps, start the run after it, or start the run from an action "
                  "whose `recover` cancels it and rolls back its `effects`",
                  boundary.resource->name));
  bounded.add_path(diagnostic, starter);
  diagnostic.with_note(start.site->position, check::describe_hop(start));
}

}  // namespace

void check_separate_runs(const check::CallGraph& calls, const manifest::Module& root,
                         manifest::Diagnostics& diagnostics) {
  const auto opens = [](const check::Region& region) {
    return is_effect_kind(*region.provider, "Boundary") || is_effect_kind(*region.provider, "Scope");
  };
  // An action that starts a run answers for it with its own `recover`.
  const auto follows = [](const check::Edge& edge) { return !is_effect_kind(*edge.caller, "Action"); };
  const check::Containment bounded{calls, opens, follows};
  const std::vector<const check::Vertex*> actions = nearest_actions(calls);
  for (const auto& inside : bounded.contents()) {
    const auto start = std::ranges::find_if(inside.vertex->callees, [&](const check::Edge* edge) {
      return edge->separate_run && actions[edge->callee->id];
    });
    if (start != inside.vertex->callees.end())
      warn_of_run(bounded, inside, **start, *actions[(*start)->callee->id], root, diagnostics);
  }
}

}  // namespace ebb::modules::effect

#include "check/calls/passes.hpp"

#include <fmt/format.h>

namespace ebb::check {

void check_zones(const manifest::Graph& graph, manifest::Diagnostics& diagnostics) {
  check_zone_annotations(graph, diagnostics);
  const CallGraph calls{graph};
  if (calls.truncated()) {
    diagnostics
        .error("TOO_MANY_INSTANCES", graph.root->document->position,
               fmt::format("Its imports and templates multiply to more than {} resources", kMaxInstances))
        .with_help("import each library in fewer places, or nest templates less deeply");
    return;
  }
  check_zone_requirements(calls, diagnostics);
  check_zone_violations(calls, diagnostics);
  check_durable_regions(calls, diagnostics);
}

}  // namespace ebb::check

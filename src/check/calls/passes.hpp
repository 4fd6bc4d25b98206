// The passes that read the call graph.
#pragma once

#include "check/calls/call_graph.hpp"

namespace ebb::check {

/// Builds the graph and runs all those below.
void check_zones(const manifest::Graph& graph, manifest::Diagnostics& diagnostics);

/// ZONE_ANNOTATION_INVALID, ZONE_ATTRIBUTE_UNKNOWN, ZONE_ATTRIBUTE_INCOMPLETE and ZONE_PROVIDER_UNRESOLVED.
void check_zone_annotations(const manifest::Graph& graph, manifest::Diagnostics& diagnostics);
/// ZONE_REQUIREMENT_UNSATISFIED and _DEFERRED, ZONE_ATTRIBUTE_MISSING and ZONE_EXPORT_UNSATISFIABLE.
void check_zone_requirements(const CallGraph& calls, manifest::Diagnostics& diagnostics);
/// ZONE_ATTRIBUTE_VIOLATED.
void check_zone_violations(const CallGraph& calls, manifest::Diagnostics& diagnostics);
/// DURABLE_NONDETERMINISM, DURABLE_DETACH_FORBIDDEN and DURABLE_UNJOURNALABLE_RESULT.
void check_durable_regions(const CallGraph& calls, manifest::Diagnostics& diagnostics);

}  // namespace ebb::check

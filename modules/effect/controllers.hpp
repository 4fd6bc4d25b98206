// The parts of the Effect module.
#pragma once

#include "kernel/modules.hpp"

namespace ebb::modules::effect {

void add_actions(Registry& registry);
void add_boundaries(Registry& registry);
void add_requests(Registry& registry);

/// The pass of `ebb check` that runs all that checks/checks.hpp declares.
void check_actions(const manifest::Graph& graph, manifest::Diagnostics& diagnostics);

}  // namespace ebb::modules::effect

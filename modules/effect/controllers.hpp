// The parts of the Effect module.
#pragma once

#include "kernel/modules.hpp"

namespace ebb::modules::effect {

void add_action(Registry& registry);
void add_boundaries(Registry& registry);
void add_requests(Registry& registry);

/// EFFECT_RECOVERY_REQUIRED and EFFECT_DUPLICATE_ID.
void check_actions(const manifest::Graph& graph, manifest::Diagnostics& diagnostics);

}  // namespace ebb::modules::effect

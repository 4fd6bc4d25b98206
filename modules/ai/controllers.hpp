// Each file of this module adds its own kinds.
#pragma once

#include "ebb/controller.hpp"

namespace ebb::modules::ai {

void add_text(Registry& registry);
void add_image(Registry& registry);
void add_tools(Registry& registry);
void add_agent(Registry& registry);
void add_agent_stream(Registry& registry);

}  // namespace ebb::modules::ai

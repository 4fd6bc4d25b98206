// Each file of this module adds its own kinds.
#pragma once

#include "ebb/controller.hpp"

namespace ebb::modules::ai_openai {

void add_chat_model(Registry& registry);
void add_image_model(Registry& registry);

}  // namespace ebb::modules::ai_openai

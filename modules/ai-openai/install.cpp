#include "kernel/modules.hpp"
#include "modules/ai-openai/controllers.hpp"

namespace ebb::modules::ai_openai {

void install(kernel::Modules& modules) {
  add_chat_model(modules);
  add_image_model(modules);
}

}  // namespace ebb::modules::ai_openai

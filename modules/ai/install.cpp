#include "kernel/modules.hpp"
#include "modules/ai/controllers.hpp"

namespace ebb::modules::ai {

void install(kernel::Modules& modules) {
  add_text(modules);
  add_image(modules);
  add_tools(modules);
  add_agent(modules);
  add_agent_stream(modules);
}

}  // namespace ebb::modules::ai

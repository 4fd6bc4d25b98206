#include "kernel/modules.hpp"
#include "modules/run/controllers.hpp"

namespace ebb::modules::run {

void install(kernel::Modules& modules) {
  add_sequence(modules);
  add_values(modules);
  add_loop(modules);
  add_collections(modules);
  add_detach(modules);
}

}  // namespace ebb::modules::run

#include "kernel/modules.hpp"
#include "modules/queue/controllers.hpp"

namespace ebb::modules::queue {

void install(kernel::Modules& modules) {
  modules.add_controller("queue/Consumer", make_consumer);
  modules.add_controller("queue/Publisher", make_publisher);
}

}  // namespace ebb::modules::queue

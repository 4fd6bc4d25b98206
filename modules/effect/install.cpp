#include "modules/effect/controllers.hpp"
#include "modules/effect/ledger_resource.hpp"

namespace ebb::modules::effect {

void install(kernel::Modules& modules) {
  modules.add_controller<LedgerResource>("effect/Ledger");
  add_actions(modules);
  add_boundaries(modules);
  add_requests(modules);
  modules.add_check(check_actions);
}

}  // namespace ebb::modules::effect

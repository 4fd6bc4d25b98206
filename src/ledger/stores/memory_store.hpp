// The store that lasts as long as the process. It is also the plainest statement of the port's rules.
#pragma once

#include <memory>

#include "ledger/environment.hpp"
#include "ledger/stores/store.hpp"

namespace ebb::ledger {

std::shared_ptr<Store> make_memory_store(std::shared_ptr<Environment> environment = system_environment());

}  // namespace ebb::ledger

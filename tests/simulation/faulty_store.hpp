// One process's way to the shared store. Each call takes time, and may be refused, land unanswered, land
// after its caller gave up, or be the last thing that the process does.
#pragma once

#include <memory>

#include "ledger/stores/store.hpp"
#include "tests/simulation/machine.hpp"
#include "tests/simulation/world.hpp"

namespace ebb::simulation {

std::shared_ptr<ledger::Store> faulty_store(Stage& stage, Machine& machine, World& world,
                                            ledger::Store& shared);

}  // namespace ebb::simulation

// Each register must end with the value of the last write that is kept, or with its original.
#pragma once

#include "tests/simulation/fate.hpp"
#include "tests/simulation/world.hpp"

namespace ebb::simulation {

void check_final_values(Stage& stage, const World& world, const Fates& fates);

}  // namespace ebb::simulation

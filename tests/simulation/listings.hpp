// To list a change is no excuse by itself: the reason that is given must be true of the world.
#pragma once

#include "tests/simulation/fate.hpp"
#include "tests/simulation/world.hpp"

namespace ebb::simulation {

/// Judges what is listed at rest, and what the person has forced or dismissed.
void check_listings(Stage& stage, const World& world, const Fates& fates);

}  // namespace ebb::simulation

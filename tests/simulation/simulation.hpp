// A few processes and their callers go through a storm of faults. When all is at rest, the promise is
// checked.
#pragma once

#include <cstdint>

#include "tests/simulation/harness/stage.hpp"

namespace ebb::simulation {

/// Call it on a fiber whose loop has nothing else to do. The same seed gives the same story.
Verdict simulate(std::uint64_t seed, bool tell_story);

}  // namespace ebb::simulation

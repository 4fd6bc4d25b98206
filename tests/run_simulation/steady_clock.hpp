// A step's timeout, a fan-out's watch and the sweep of runs use the loop's own timers, which read the steady
// clock.
#pragma once

#include "tests/simulation/harness/stage.hpp"

namespace ebb::simulation::runs {

/// While it lasts, this thread's steady clock shows the stage's time. A timer then fires when the stage first
/// stops at or after its deadline.
class [[nodiscard]] SteadyClockOnStage {
 public:
  explicit SteadyClockOnStage(Stage& stage);
  SteadyClockOnStage(const SteadyClockOnStage&) = delete;
  SteadyClockOnStage& operator=(const SteadyClockOnStage&) = delete;
  ~SteadyClockOnStage();
};

}  // namespace ebb::simulation::runs

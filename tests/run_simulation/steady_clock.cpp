#include "tests/run_simulation/steady_clock.hpp"

namespace ebb::simulation::runs {
namespace {

constinit thread_local Stage* stage_of_clock = nullptr;

}  // namespace

// These are the linker's names: see CMakeLists.txt.
io::Deadline real_steady_time() asm("__real__ZNSt6chrono3_V212steady_clock3nowEv");
io::Deadline steady_time() asm("__wrap__ZNSt6chrono3_V212steady_clock3nowEv");

io::Deadline steady_time() {
  return stage_of_clock ? io::Deadline{stage_of_clock->uptime()} : real_steady_time();
}

SteadyClockOnStage::SteadyClockOnStage(Stage& stage) { stage_of_clock = &stage; }

SteadyClockOnStage::~SteadyClockOnStage() { stage_of_clock = nullptr; }

}  // namespace ebb::simulation::runs

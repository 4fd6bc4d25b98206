#include <array>

#include <gtest/gtest.h>

#include "io/loop_group.hpp"
#include "tests/run_simulation/simulation.hpp"
#include "tests/simulation/harness/seeds.hpp"

namespace ebb::simulation::runs {
namespace {

/// A test without one of these no longer covers what it claims to.
constexpr auto kEventsToMeet = std::to_array<std::string_view>({"crash"});

void with_simulator(const std::function<void(const Simulate&)>& test) {
  const auto on_a_fiber = [&] {
    Simulator simulator;
    test(std::bind_front(&Simulator::simulate, &simulator));
  };
  io::run(on_a_fiber, 1);
}

TEST(RunSimulation, KeepsThePromise) {
  with_simulator([](const Simulate& simulate) { expect_promise_kept(simulate, 300, kEventsToMeet); });
}

TEST(RunSimulation, ASeedTellsTheSameStoryAgain) {
  with_simulator([](const Simulate& simulate) { expect_same_stories(simulate, 20); });
}

}  // namespace
}  // namespace ebb::simulation::runs

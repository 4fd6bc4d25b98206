#include <array>

#include <gtest/gtest.h>

#include "io/loop_group.hpp"
#include "tests/run_simulation/simulation.hpp"
#include "tests/simulation/harness/seeds.hpp"

namespace ebb::simulation::runs {
namespace {

/// A test without one of these no longer covers what it claims to.
constexpr auto kEventsToMeet = std::to_array<std::string_view>({"crash",
                                                                "freeze",
                                                                "shutdown",
                                                                "two releases at once",
                                                                "deploy: other steps",
                                                                "deploy: action gone",
                                                                "deploy: renamed",
                                                                "journal down for all",
                                                                "ledger down for all",
                                                                "journal stall",
                                                                "ledger stall",
                                                                "journal answer lost",
                                                                "journal write held up",
                                                                "ledger write held up",
                                                                "fenced by the journal",
                                                                "fenced by the ledger",
                                                                "send cancelled",
                                                                "repeat under its key",
                                                                "journal deleted",
                                                                "journal restored",
                                                                "ledger refused",
                                                                "rebind",
                                                                "event: delivered",
                                                                "event: kept",
                                                                "event: early",
                                                                "event: duplicate",
                                                                "event: late",
                                                                "step: missed",
                                                                "step: caught",
                                                                "step: left",
                                                                "step: woke",
                                                                "queued",
                                                                "run: adopted",
                                                                "on its own steps",
                                                                "run: released",
                                                                "retry refused",
                                                                "made again after a retry",
                                                                "at rest: completed",
                                                                "at rest: completed after a retry",
                                                                "at rest: cancelled",
                                                                "at rest: failed with ERR_STEP_TIMEOUT",
                                                                "at rest: failed, and listed",
                                                                "at rest: held for an action",
                                                                "at rest: held for its workflow",
                                                                "at rest: held for its receipts",
                                                                "at rest: listed as missing"});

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

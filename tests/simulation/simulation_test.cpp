#include "tests/simulation/simulation.hpp"

#include <array>

#include <gtest/gtest.h>

#include "io/loop_group.hpp"
#include "tests/simulation/harness/seeds.hpp"

namespace ebb::simulation {
namespace {

/// A run without one of these no longer tests what it claims to.
constexpr auto kEventsToMeet = std::to_array<std::string_view>({"crash",
                                                                "freeze",
                                                                "shutdown",
                                                                "ledger outage",
                                                                "ledger answer lost",
                                                                "ledger write held up",
                                                                "write fenced",
                                                                "news",
                                                                "verify",
                                                                "send by a former owner",
                                                                "send cancelled",
                                                                "success replayed",
                                                                "answer outdated by a repeat",
                                                                "listed: conflict with a kept write",
                                                                "call after Retry-After",
                                                                "undo in order",
                                                                "register right after several writes",
                                                                "reconcile",
                                                                "stale answer, another attempt unknown",
                                                                "force",
                                                                "dismiss",
                                                                "listed: conflict with another tree",
                                                                "listed: conflict after late news",
                                                                "queued, and made",
                                                                "queued, and never made",
                                                                "listed: queued and refused",
                                                                "ends kept",
                                                                "ends undone",
                                                                "ends listed"});

TEST(Simulation, KeepsThePromise) {
  io::run([] { expect_promise_kept(simulate, 2000, kEventsToMeet); }, 1);
}

TEST(Simulation, ASeedTellsTheSameStoryAgain) {
  io::run([] { expect_same_stories(simulate, 20); }, 1);
}

}  // namespace
}  // namespace ebb::simulation

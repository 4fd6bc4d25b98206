// EBB_SIMULATION_SEEDS says how many seeds to run (2,000). EBB_SIMULATION_SEED replays one, and tells its
// story.
#include "tests/simulation/simulation.hpp"

#include <array>
#include <cstdlib>
#include <optional>

#include <gtest/gtest.h>

#include "io/loop_group.hpp"

namespace ebb::simulation {
namespace {

constexpr int kMostFailuresShown = 10;

/// A run without one of these no longer tests what it claims to.
constexpr std::array kEventsToMeet{"crash",
                                   "freeze",
                                   "shutdown",
                                   "outage",
                                   "answer lost",
                                   "write held up",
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
                                   "ends kept",
                                   "ends undone",
                                   "ends listed"};

std::optional<std::uint64_t> number_from_environment(const char* name) {
  const char* text = std::getenv(name);
  return text ? std::optional{std::stoull(text)} : std::nullopt;
}

/// Returns what happened over all the seeds.
Tally expect_promise_kept(std::uint64_t first, std::uint64_t count, bool tell_story) {
  Tally total;
  const auto run_seeds = [&] {
    int failures = 0;
    for (std::uint64_t seed = first; seed < first + count && failures < kMostFailuresShown; ++seed) {
      const Verdict verdict = simulate(seed, tell_story);
      fmt::print("{}", verdict.story);
      for (const auto& [event, times] : verdict.tally) total[event] += times;
      if (verdict.broken_promises.empty()) continue;
      ++failures;
      ADD_FAILURE() << verdict.broken_promises.front() << "; replay it with EBB_SIMULATION_SEED=" << seed;
    }
  };
  io::run(run_seeds, 1);
  return total;
}

TEST(Simulation, KeepsThePromise) {
  if (const auto seed = number_from_environment("EBB_SIMULATION_SEED")) {
    expect_promise_kept(*seed, 1, true);
    return;
  }
  Tally total = expect_promise_kept(1, number_from_environment("EBB_SIMULATION_SEEDS").value_or(2000), false);
  for (const auto& [event, times] : total) fmt::print("{:>10} {}\n", times, event);
  if (HasFailure()) return;
  for (const char* event : kEventsToMeet) {
    EXPECT_GT(total[event], 0) << "no seed had: " << event;
  }
}

TEST(Simulation, ASeedTellsTheSameStoryAgain) {
  const auto replay_seeds = [] {
    std::string previous;
    for (std::uint64_t seed = 1; seed <= 20; ++seed) {
      const Verdict verdict = simulate(seed, true);
      EXPECT_EQ(simulate(seed, true).story, verdict.story);
      EXPECT_EQ(simulate(seed, false).tally, verdict.tally);
      EXPECT_NE(std::exchange(previous, verdict.story), verdict.story);
    }
  };
  io::run(replay_seeds, 1);
}

}  // namespace
}  // namespace ebb::simulation

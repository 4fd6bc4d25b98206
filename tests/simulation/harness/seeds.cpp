#include "tests/simulation/harness/seeds.hpp"

#include <cstdlib>
#include <optional>
#include <utility>

#include <gtest/gtest.h>

namespace ebb::simulation {
namespace {

constexpr int kMostFailuresShown = 10;

std::optional<std::uint64_t> number_from_environment(const char* name) {
  const char* text = std::getenv(name);
  return text ? std::optional{std::stoull(text)} : std::nullopt;
}

/// Returns what happened over all the seeds.
Tally run_seeds(const Simulate& simulate, std::uint64_t first, std::uint64_t count, bool tell_story) {
  Tally total;
  int failures = 0;
  for (std::uint64_t seed = first; seed < first + count && failures < kMostFailuresShown; ++seed) {
    const Verdict verdict = simulate(seed, tell_story);
    fmt::print("{}", verdict.story);
    for (const auto& [event, times] : verdict.tally) total[event] += times;
    if (verdict.broken_promises.empty()) continue;
    ++failures;
    ADD_FAILURE() << verdict.broken_promises.front() << "; replay it with EBB_SIMULATION_SEED=" << seed;
  }
  return total;
}

}  // namespace

void expect_promise_kept(const Simulate& simulate, std::uint64_t usual_seeds,
                         std::span<const std::string_view> events_to_meet) {
  if (const auto seed = number_from_environment("EBB_SIMULATION_SEED")) {
    run_seeds(simulate, *seed, 1, true);
    return;
  }
  const Tally total = run_seeds(simulate, number_from_environment("EBB_SIMULATION_FIRST_SEED").value_or(1),
                                number_from_environment("EBB_SIMULATION_SEEDS").value_or(usual_seeds), false);
  for (const auto& [event, times] : total) fmt::print("{:>10} {}\n", times, event);
  if (testing::Test::HasFailure()) return;
  for (const std::string_view event : events_to_meet) {
    EXPECT_TRUE(total.contains(std::string{event})) << "no seed had: " << event;
  }
}

void expect_same_stories(const Simulate& simulate, std::uint64_t seeds) {
  std::string previous;
  for (std::uint64_t seed = 1; seed <= seeds; ++seed) {
    const Verdict verdict = simulate(seed, true);
    EXPECT_EQ(simulate(seed, true).story, verdict.story);
    EXPECT_EQ(simulate(seed, false).tally, verdict.tally);
    EXPECT_NE(std::exchange(previous, verdict.story), verdict.story);
  }
}

}  // namespace ebb::simulation

// The tests that each simulation has. Call them on a fiber of a group with one loop.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string_view>

#include "tests/simulation/harness/stage.hpp"

namespace ebb::simulation {

using Simulate = std::function<Verdict(std::uint64_t seed, bool tell_story)>;

/// Runs EBB_SIMULATION_SEEDS seeds, or else `usual_seeds`, from EBB_SIMULATION_FIRST_SEED or 1 on. Each of
/// the events must happen in one of them. EBB_SIMULATION_SEED replays one instead, and tells its story.
void expect_promise_kept(const Simulate& simulate, std::uint64_t usual_seeds,
                         std::span<const std::string_view> events_to_meet);

void expect_same_stories(const Simulate& simulate, std::uint64_t seeds);

}  // namespace ebb::simulation

#pragma once

#include <string>
#include <string_view>

#include "tests/run_simulation/plan.hpp"

namespace ebb::simulation::runs {

inline constexpr std::string_view kApplication = "Shop";

/// The application of one release. A run's input is `{at: its id}`. Its steps tell the test where they have
/// come by calling `probe` with `{at, what, detail?}`.
std::string manifest_text(const Plan& plan);

}  // namespace ebb::simulation::runs

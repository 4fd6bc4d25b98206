// A random workflow, and the releases that its authors make of it.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "tests/simulation/harness/stage.hpp"

namespace ebb::simulation::runs {

// The actions. Those that are not named here are idempotent, and so are their undos.
inline constexpr std::string_view kVerifiedAction = "booking";
inline constexpr std::string_view kUnguardedAction = "legacy";
inline constexpr auto kActions =
    std::to_array<std::string_view>({"charge", "voucher", kVerifiedAction, kUnguardedAction});

/// Between releases only its `steps` change.
struct Step {
  enum class Kind : std::uint8_t {
    Action,
    /// A plain call, which may fail.
    Check,
    Await,
    Sleep,
    Boundary,
    /// A `try` around one boundary, with a `finally`.
    Guard,
    FanOut,
    Loop
  };

  Kind kind;
  /// No other step of any release has it.
  std::string name;
  std::string_view action{};
  /// Of a sleep, or the timeout of a wait or a boundary. Zero if it has none.
  Millis length{};
  /// A guard that also has a `catch`.
  bool catches = false;
  /// Items or turns.
  int repeats = 0;
  std::vector<Step> steps{};
};
using Steps = std::vector<Step>;

struct Plan {
  /// Without its module.
  std::string_view workflow;
  Steps steps;
  /// An action that its manifest lacks, if any.
  std::string_view gone_action{};

  bool uses(std::string_view action) const;
};

inline constexpr std::string_view kUsualWorkflow = "flow";
/// This many of the plans come first, and differ only in their steps.
inline constexpr int kOrdinaryPlans = 4;

/// After the ordinary ones come one that lacks an action, and one that has renamed the workflow.
std::vector<Plan> make_plans(std::uint64_t seed);

}  // namespace ebb::simulation::runs

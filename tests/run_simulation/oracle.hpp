// Judges the runs once all should have come to rest. It knows the plans, what partners saw, the rows of the
// journal and what the ledger shows to a person, and nothing of replay.
#pragma once

#include <string>
#include <vector>

#include "tests/run_simulation/fleet.hpp"

namespace ebb::simulation::runs {

struct Judgement {
  /// Empty if the promise is kept.
  std::string breach{};
  /// For each run, in a few words.
  std::vector<std::string> fates{};
};

Judgement judge(const std::shared_ptr<Stage>& stage, World& world, Product& product, const Fleet& fleet);

}  // namespace ebb::simulation::runs

// The promise: once all is at rest, every change is kept, undone, or listed for attention with its reason.
//
// This oracle calls nothing of the ledger's. It works out what should be from what callers asked and were
// told, and holds that against the partners and against what a user is shown.
#pragma once

#include <vector>

#include "ebb/value.hpp"
#include "ledger/stores/head.hpp"
#include "tests/simulation/world.hpp"

namespace ebb::simulation {

struct ShownTree {
  ledger::Head head;
  /// The JSON of `ebb effects show`.
  Value report;
};

void check_promise(Stage& stage, const World& world, const std::vector<ShownTree>& trees);

}  // namespace ebb::simulation

// The promise: once all is at rest, every change is kept, undone, or listed for attention with its reason.
#pragma once

#include <set>
#include <string>

#include "tests/simulation/saga.hpp"

namespace ebb::simulation {

/// Holds the store against the world, and against what the callers were told. `in_the_window` has the
/// receipts that the promise leaves out: a frozen process sent them after losing their tree, and died before
/// it said so.
void check_promise(Stage& stage, ledger::Store& store, const World& world, const Expectations& expectations,
                   const std::set<std::string>& in_the_window);

}  // namespace ebb::simulation

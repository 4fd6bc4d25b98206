// Doing the worker's job once, for a program that has to know when it is done.
#pragma once

#include <functional>
#include <vector>

#include "io/fiber.hpp"
#include "ledger/owner/core.hpp"

namespace ebb::ledger {

struct DrainOptions {
  /// How many trees it works on at once.
  std::size_t concurrency = 16;
  /// Starts each task that works beside the caller.
  std::function<io::Task(std::function<void()>)> spawn = io::spawn;
};

/// Visits the trees of the namespace that are due, or waits for the worker that has them, until that gets it
/// no further. Returns the heads that then want attention, oldest first. Throws if the store fails, and
/// EFFECT_INVALID inside a handler.
std::vector<Head> drain(Core& core, const DrainOptions& options = {});

}  // namespace ebb::ledger

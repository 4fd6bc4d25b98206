// Whether what a run did is what its steps say. A run may pass from release to release, so each list of
// steps may have been followed as any release has it.
#pragma once

#include <functional>

#include "tests/run_simulation/world.hpp"

namespace ebb::simulation::runs {

struct Wholeness {
  const World& world;
  Product& product;
  const Run& run;
  /// Whether a boundary at the place that is partly undone is on the attention list.
  std::function<bool(const std::string& place)> is_listed;

  /// Every step of the workflow was done, and no change stands but theirs.
  bool holds_for_the_run() const;
  /// The same for the step at the place.
  bool holds_at(const std::string& place) const;

 private:
  bool holds_for(const Steps& steps, const std::string& around) const;
  bool was_caught(const std::string& guard) const;
};

}  // namespace ebb::simulation::runs

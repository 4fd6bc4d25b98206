#pragma once

#include <cstdint>
#include <memory>

#include "tests/run_simulation/product.hpp"

namespace ebb::simulation::runs {

/// Make it, call it and destroy it on one fiber.
class Simulator {
 public:
  Verdict simulate(std::uint64_t seed, bool tell_story);

 private:
  /// Neighbouring seeds share it.
  std::unique_ptr<Product> product_;
  std::uint64_t seed_of_product_ = 0;
};

}  // namespace ebb::simulation::runs

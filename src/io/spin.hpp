// For a hand-over between threads that is likely to come sooner than a sleeping thread would wake.
#pragma once

#include <thread>

#include "io/clock.hpp"

namespace ebb::io {

/// Looks until `condition()` holds, for at most `limit`. With one core it does not look at all.
template <class Condition>
void spin_until(std::chrono::microseconds limit, const Condition& condition) {
  static const bool has_second_core = std::thread::hardware_concurrency() > 1;
  const Deadline end = Clock::now() + limit;
  while (has_second_core && !condition() && Clock::now() < end) {
  }
}

}  // namespace ebb::io

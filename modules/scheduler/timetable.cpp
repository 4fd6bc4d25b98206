#include "modules/scheduler/timetable.hpp"

#include <fmt/format.h>

namespace ebb::modules::scheduler {

TickTime wall_time() {
  return std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now());
}

std::optional<TickTime> Timetable::first_of_last(std::int64_t count, TickTime after, TickTime now) const {
  const auto leaves_too_many = [&](TickTime time) {
    for (std::int64_t seen = 0; seen <= count && time <= now; ++seen) time = next_after(time);
    return time <= now;
  };
  if (leaves_too_many(after)) {
    TickTime too_early = after;
    after = now;
    while (after - too_early > std::chrono::milliseconds{1}) {
      const TickTime middle = too_early + (after - too_early) / 2;
      (leaves_too_many(middle) ? too_early : after) = middle;
    }
  }
  const TickTime first = next_after(after);
  return first <= now ? std::optional{first} : std::nullopt;
}

Timetable multiples_of(std::chrono::milliseconds period) {
  return {fmt::format("every {}ms", period.count()),
          [period](TickTime after) { return TickTime{(after.time_since_epoch() / period + 1) * period}; }};
}

}  // namespace ebb::modules::scheduler

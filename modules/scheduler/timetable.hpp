// The times at which a schedule ticks, as every replica works them out alike.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>

namespace ebb::modules::scheduler {

using TickTime = std::chrono::sys_time<std::chrono::milliseconds>;

TickTime wall_time();

struct Timetable {
  /// Differs if the times may.
  std::string description;
  /// The first tick later than the given time.
  std::function<TickTime(TickTime)> next_after;

  /// Of the ticks after `after` and up to `now`, the first of the last `count`. Nothing if there is none.
  /// It takes time in proportion to `count`, however many ticks there are.
  std::optional<TickTime> first_of_last(std::int64_t count, TickTime after, TickTime now) const;
};

/// The whole multiples of `period` since 1970.
Timetable multiples_of(std::chrono::milliseconds period);

}  // namespace ebb::modules::scheduler

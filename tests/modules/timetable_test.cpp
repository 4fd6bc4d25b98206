#include "modules/scheduler/timetable.hpp"

#include <algorithm>
#include <random>
#include <vector>

#include <gtest/gtest.h>

namespace ebb::modules::scheduler {
namespace {

TEST(Timetable, FindsTheSameBacklogAsCountingEveryTick) {
  std::mt19937 random{13};
  const auto length = [&](unsigned most) { return std::chrono::milliseconds{1 + random() % most}; };
  for (int round = 0; round < 2000; ++round) {
    const Timetable timetable = multiples_of(length(9));
    const TickTime after{length(100)};
    const TickTime now{length(200)};
    const std::int64_t count = length(12).count();
    std::vector<TickTime> due;
    for (TickTime tick = timetable.next_after(after); tick <= now; tick = timetable.next_after(tick))
      due.push_back(tick);
    std::optional<TickTime> expected;
    if (!due.empty()) expected = *(due.end() - std::min(count, std::ssize(due)));
    ASSERT_EQ(timetable.first_of_last(count, after, now), expected) << "round " << round;
  }
}

}  // namespace
}  // namespace ebb::modules::scheduler

#include "modules/cache-memory/memory_counters.hpp"

#include <algorithm>

namespace ebb::modules::cache_memory {
namespace {

using std::chrono::milliseconds;
using std::chrono::steady_clock;

steady_clock::time_point end_of_window(steady_clock::time_point start, cache::Quota quota) {
  constexpr milliseconds kLongestForTheClock = std::chrono::years{100};
  return start + std::min(quota.window, kLongestForTheClock);
}

}  // namespace

cache::Tally MemoryCounters::count_event(std::string_view key, cache::Quota quota) {
  const std::lock_guard lock{mutex_};
  std::deque<Instant>& expiries = events_.use(key);
  const Instant now = steady_clock::now();
  while (!expiries.empty() && expiries.front() <= now) expiries.pop_front();

  const bool has_room = std::ssize(expiries) < quota.limit;
  if (has_room) expiries.push_back(end_of_window(now, quota));
  return {has_room, std::ssize(expiries), std::chrono::ceil<milliseconds>(expiries.front() - now)};
}

cache::Tally MemoryCounters::add_amount(std::string_view key, std::int64_t amount, cache::Quota quota) {
  const std::lock_guard lock{mutex_};
  Sum& sum = sums_.use(key);
  const Instant now = steady_clock::now();
  const Sum before = sum.expires > now ? sum : Sum{0, end_of_window(now, quota)};

  const bool has_room = amount <= quota.limit - before.total;
  if (has_room) sum = {std::max<std::int64_t>(0, before.total + amount), before.expires};
  return {has_room, has_room ? sum.total : before.total,
          std::chrono::ceil<milliseconds>(before.expires - now)};
}

}  // namespace ebb::modules::cache_memory

// The counters of a CacheMemory.Store.
#pragma once

#include <deque>
#include <list>
#include <mutex>
#include <string>
#include <unordered_map>

#include "modules/cache/counters.hpp"

namespace ebb::modules::cache_memory {

/// A value for each of the keys that were used last.
template <class T>
class RecentKeys {
 public:
  explicit RecentKeys(std::size_t capacity) : capacity_{capacity} {}

  /// A key that is new, or was forgotten, starts from `T{}`.
  T& use(std::string_view key) {
    if (const auto found = by_key_.find(key); found != by_key_.end()) {
      oldest_first_.splice(oldest_first_.end(), oldest_first_, found->second);
      return found->second->second;
    }
    if (oldest_first_.size() == capacity_) {
      by_key_.erase(oldest_first_.front().first);
      oldest_first_.pop_front();
    }
    const auto added = oldest_first_.emplace(oldest_first_.end(), key, T{});
    by_key_.emplace(added->first, added);
    return added->second;
  }

 private:
  using Entries = std::list<std::pair<std::string, T>>;

  std::size_t capacity_;
  Entries oldest_first_;
  std::unordered_map<std::string_view, typename Entries::iterator> by_key_;
};

class MemoryCounters final : public cache::Counters {
 public:
  explicit MemoryCounters(std::size_t capacity) : events_{capacity}, sums_{capacity} {}

  cache::Tally count_event(std::string_view key, cache::Quota quota) override;
  cache::Tally add_amount(std::string_view key, std::int64_t amount, cache::Quota quota) override;

 private:
  using Instant = std::chrono::steady_clock::time_point;
  struct Sum {
    std::int64_t total = 0;
    Instant expires{};
  };

  std::mutex mutex_;
  /// When each event leaves the window, soonest first.
  RecentKeys<std::deque<Instant>> events_;
  RecentKeys<Sum> sums_;
};

}  // namespace ebb::modules::cache_memory

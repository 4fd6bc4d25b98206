#include <chrono>
#include <list>
#include <mutex>
#include <unordered_map>

#include "ebb/controller.hpp"
#include "modules/cache-memory/memory_counters.hpp"
#include "modules/cache/store.hpp"

namespace ebb::modules::cache_memory {
namespace {

using Clock = std::chrono::steady_clock;

class MemoryCache final : public Controller, public cache::Store {
 public:
  explicit MemoryCache(ResourceContext& ctx)
      : capacity_{static_cast<std::size_t>(ctx.config()["maxEntries"].integer())}, counters_{capacity_} {}

  std::optional<cache::Hit> get(std::string_view key) override {
    Entries dropped;
    const std::lock_guard lock{mutex_};
    const auto found = by_key_.find(key);
    if (found == by_key_.end()) return std::nullopt;
    const Entry& entry = *found->second;
    const auto age = std::chrono::floor<std::chrono::milliseconds>(Clock::now() - entry.written);
    if (age < entry.lifetime.fresh + entry.lifetime.stale) {
      return cache::Hit{entry.value, age < entry.lifetime.fresh, age};
    }
    move_out(found->second, dropped);
    return std::nullopt;
  }

  void set(std::string_view key, const Value& value, cache::Lifetime lifetime) override {
    Entries dropped;
    const std::lock_guard lock{mutex_};
    if (const auto found = by_key_.find(key); found != by_key_.end()) move_out(found->second, dropped);
    if (oldest_first_.size() == capacity_) move_out(oldest_first_.begin(), dropped);
    oldest_first_.push_back({std::string{key}, value, Clock::now(), lifetime});
    by_key_.emplace(oldest_first_.back().key, std::prev(oldest_first_.end()));
  }

  cache::Counters& counters() override { return counters_; }

 private:
  struct Entry {
    std::string key;
    Value value;
    Clock::time_point written;
    cache::Lifetime lifetime;
  };
  using Entries = std::list<Entry>;

  /// The caller destroys `dropped` outside the lock, as releasing a stream inside a value may wait.
  void move_out(Entries::iterator entry, Entries& dropped) {
    by_key_.erase(entry->key);
    dropped.splice(dropped.end(), oldest_first_, entry);
  }

  std::size_t capacity_;
  MemoryCounters counters_;
  std::mutex mutex_;
  Entries oldest_first_;
  std::unordered_map<std::string_view, Entries::iterator> by_key_;
};

}  // namespace

void install(Registry& registry) { registry.add_controller<MemoryCache>("cache-memory/Store"); }

}  // namespace ebb::modules::cache_memory

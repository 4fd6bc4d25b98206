// News about runs within one process. It only makes things prompt: polling the journal makes them certain.
#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <string>

#include "ebb/chain.hpp"

namespace ebb::modules::durable_local {

/// Listeners by key. They are called under a lock, so they must not wait.
class Topic {
 public:
  using Listener = std::function<void(const std::string& run)>;

  [[nodiscard]] Inverse listen(std::string key, Listener listener) {
    const std::lock_guard lock{mutex_};
    return [this, entry = listeners_.emplace(std::move(key), std::move(listener))] {
      const std::lock_guard removal{mutex_};
      listeners_.erase(entry);
    };
  }

  void raise(const std::string& key, const std::string& run = {}) {
    const std::lock_guard lock{mutex_};
    for (auto [next, end] = listeners_.equal_range(key); next != end; ++next) next->second(run);
  }

 private:
  std::mutex mutex_;
  std::multimap<std::string, Listener> listeners_;
};

struct Signals {
  /// Under the empty key: some run may be due sooner than was known.
  Topic due;
  /// By the run's id.
  Topic ended;
  Topic delivered;
  /// By the workflow's name.
  Topic cancelled;
};

}  // namespace ebb::modules::durable_local

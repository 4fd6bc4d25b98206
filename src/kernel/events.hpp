// What happens in an application, for those who listen. While nobody does, nothing is even composed.
#pragma once

#include <atomic>
#include <list>
#include <shared_mutex>

#include "ebb/controller.hpp"

namespace ebb::kernel {

class EventBus {
 public:
  bool has_listeners() const { return listener_count_.load(std::memory_order_relaxed) > 0; }

  /// Listeners must not wait, subscribe or emit.
  void emit(const std::string& name, const Value& payload) {
    const std::shared_lock lock{mutex_};
    for (const auto& listener : listeners_) listener(name, payload);
  }

  Inverse subscribe(ResourceContext::EventListener listener) {
    const std::lock_guard lock{mutex_};
    const auto entry = listeners_.insert(listeners_.end(), std::move(listener));
    ++listener_count_;
    return [this, entry] {
      const std::lock_guard removal{mutex_};
      listeners_.erase(entry);
      --listener_count_;
    };
  }

 private:
  std::shared_mutex mutex_;
  std::list<ResourceContext::EventListener> listeners_;
  std::atomic<std::size_t> listener_count_ = 0;
};

}  // namespace ebb::kernel

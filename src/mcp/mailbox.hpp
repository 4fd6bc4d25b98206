// A queue from any thread to one fiber.
#pragma once

#include <deque>
#include <mutex>
#include <optional>

#include "io/sync.hpp"

namespace ebb::mcp {

template <class Item>
class Mailbox {
 public:
  /// Drops the item once the mailbox is closed.
  void put(Item item) {
    const std::lock_guard lock{mutex_};
    if (is_closed_) return;
    items_.push_back(std::move(item));
    changed_.notify_one();
  }

  /// Waits for the next item. Nothing once the mailbox is closed and empty.
  std::optional<Item> take() {
    std::unique_lock lock{mutex_};
    changed_.wait(lock, [this] { return is_closed_ || !items_.empty(); });
    if (items_.empty()) return std::nullopt;
    Item item = std::move(items_.front());
    items_.pop_front();
    return item;
  }

  void close() {
    const std::lock_guard lock{mutex_};
    is_closed_ = true;
    changed_.notify_one();
  }

 private:
  std::mutex mutex_;
  io::ConditionVariable changed_;
  std::deque<Item> items_;
  bool is_closed_ = false;
};

}  // namespace ebb::mcp

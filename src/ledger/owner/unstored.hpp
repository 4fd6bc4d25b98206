// The payloads that no store can hold, such as streams, for the latest receipts that had any.
// They let this process, and no other, undo such a receipt after its scope has closed. Any thread may use it.
#pragma once

#include <deque>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>

#include "ledger/tree/units.hpp"

namespace ebb::ledger {

class Unstored {
 public:
  static constexpr std::size_t kCapacity = 1024;

  void remember(const std::string& receipt_id, const Payloads& payloads) {
    const std::lock_guard lock{mutex_};
    if (payloads_.insert_or_assign(receipt_id, payloads).second) by_age_.push_back(receipt_id);
    if (by_age_.size() > kCapacity) {
      payloads_.erase(by_age_.front());
      by_age_.pop_front();
    }
  }

  std::optional<Payloads> recall(const std::string& receipt_id) const {
    const std::lock_guard lock{mutex_};
    const auto found = payloads_.find(receipt_id);
    return found == payloads_.end() ? std::nullopt : std::optional{found->second};
  }

 private:
  mutable std::mutex mutex_;
  std::unordered_map<std::string, Payloads> payloads_;
  std::deque<std::string> by_age_;
};

}  // namespace ebb::ledger

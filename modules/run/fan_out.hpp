// Handles the items of a source, several at a time.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <optional>

#include "ebb/value.hpp"

namespace ebb::modules::run {

using NextItem = std::function<std::optional<Value>()>;
using HandleItem = std::function<void(const Value& item, std::int64_t index)>;

struct FanOutOptions {
  /// Items in hand. One that is parked is not.
  std::int64_t concurrency = 1;
  /// Items that have begun and not ended.
  std::int64_t max_in_flight = std::numeric_limits<std::int64_t>::max();
  /// Otherwise a durable run's replay may skip the items that have ended.
  bool needs_results = false;
};

/// Calls `handle` for each item, on the caller's context. `next` is called by one fiber at a time, and only
/// when an item can be handled at once. After a failure nothing more starts, and it is thrown once the items
/// in hand have ended.
///
/// In a durable run each item is a branch of the current place. A suspension parks only its own item, which
/// is handled again as soon as its wait is over, and is thrown once nothing is in hand. A failure interrupts
/// the parked items.
void fan_out(const NextItem& next, const FanOutOptions& options, const HandleItem& handle);

}  // namespace ebb::modules::run

// The counters of a Cache.Store. Their keys are apart from those of its entries.
#pragma once

#include <chrono>
#include <cstdint>
#include <string_view>

namespace ebb::modules::cache {

/// At most `limit` in each `window`.
struct Quota {
  std::int64_t limit = 0;
  std::chrono::milliseconds window{};
};

struct Tally {
  /// False if the quota had no room, and so nothing was counted.
  bool is_counted = false;
  std::int64_t total = 0;
  /// Until the total next goes down by itself.
  std::chrono::milliseconds frees_in{};
};

/// Each call is atomic. Any thread may make one, and it may block. A full store may forget a key early.
class Counters {
 public:
  virtual ~Counters() = default;

  /// Counts one event, in a window that always ends now.
  virtual Tally count_event(std::string_view key, Quota quota) = 0;
  /// Adds `amount`, in a window that begins with its first addition. A negative one stops at a total of zero.
  virtual Tally add_amount(std::string_view key, std::int64_t amount, Quota quota) = 0;
};

}  // namespace ebb::modules::cache

// Times as the durable kinds take and give them.
#pragma once

#include <algorithm>
#include <string_view>

#include "kernel/journal.hpp"

namespace ebb::modules::durable {

inline std::int64_t epoch_millis(kernel::WallTime time) { return time.time_since_epoch().count(); }
inline kernel::WallTime from_epoch_millis(const Value& millis) {
  return kernel::WallTime{std::chrono::milliseconds{millis.as_int()}};
}

/// Stops at the latest time there is, which a user may have given for "never".
inline kernel::WallTime later_by(kernel::WallTime time, std::chrono::milliseconds delay) {
  return std::min(time, kernel::WallTime::max() - delay) + delay;
}

/// From a timestamp, RFC 3339 text, a date or epoch milliseconds. Otherwise throws `code`.
kernel::WallTime read_instant(const Value& instant, std::string_view code);
/// `start`, plus a CEL duration or text such as `72h`.
kernel::WallTime time_after(kernel::WallTime start, const Value& length);

}  // namespace ebb::modules::durable

#include "modules/durable/times.hpp"

#include <charconv>

#include <cctz/time_zone.h>
#include <fmt/core.h>

#include "ebb/error.hpp"
#include "value/text.hpp"

namespace ebb::modules::durable {

kernel::WallTime read_instant(const Value& instant, std::string_view code) {
  const std::string text = to_text(instant);
  std::int64_t millis = 0;
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), millis);
  if (failure == std::errc{} && end == text.data() + text.size()) return from_epoch_millis(millis);
  for (const char* format : {"%Y-%m-%dT%H:%M:%E*S%Ez", "%Y-%m-%d"}) {
    kernel::WallTime parsed;
    if (cctz::parse(format, text, cctz::utc_time_zone(), &parsed)) return parsed;
  }
  throw Error{std::string{code},
              fmt::format("'{}' is not a time: write 2030-01-31T09:00:00Z, or epoch milliseconds", text),
              {.data = Map{{"value", text}}}};
}

kernel::WallTime time_after(kernel::WallTime start, const Value& length) {
  return start + parse_duration(to_text(length));
}

}  // namespace ebb::modules::durable

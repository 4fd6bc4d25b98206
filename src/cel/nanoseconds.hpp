// Timestamps and durations as one number, and CEL's ranges for them.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>

#include "ebb/value.hpp"

namespace ebb::cel {

using Nanoseconds = __int128;
inline constexpr std::int64_t kNanosPerSecond = 1'000'000'000;

template <class Time>
Nanoseconds to_nanoseconds(Time time) {
  return Nanoseconds{time.seconds} * kNanosPerSecond + time.nanos;
}

template <class Time>
Time from_nanoseconds(Nanoseconds total) {
  const auto nanos = static_cast<std::int32_t>((total % kNanosPerSecond + kNanosPerSecond) % kNanosPerSecond);
  return {static_cast<std::int64_t>((total - nanos) / kNanosPerSecond), nanos};
}

/// Empty outside the years 1 to 9999.
inline std::optional<Timestamp> timestamp_in_range(Nanoseconds since_epoch) {
  constexpr Nanoseconds kYear1 = Nanoseconds{-62'135'596'800} * kNanosPerSecond;
  constexpr Nanoseconds kYear10000 = Nanoseconds{253'402'300'800} * kNanosPerSecond;
  if (since_epoch < kYear1 || since_epoch >= kYear10000) return std::nullopt;
  return from_nanoseconds<Timestamp>(since_epoch);
}

/// Empty beyond 64 bits, which is about 292 years either way.
inline std::optional<Duration> duration_in_range(Nanoseconds length) {
  using Limits = std::numeric_limits<std::int64_t>;
  if (length < Limits::min() || length > Limits::max()) return std::nullopt;
  return from_nanoseconds<Duration>(length);
}

}  // namespace ebb::cel

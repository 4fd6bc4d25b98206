// The text of a cron schedule: `[second] minute hour day-of-month month day-of-week`.
#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <string_view>

namespace ebb::modules::scheduler {

inline constexpr std::size_t kMaxCronLength = 1024;

struct CronExpression {
  /// Bit N is set if the field allows the value N.
  using Values = std::bitset<64>;

  Values seconds;
  Values minutes;
  Values hours;
  Values days;
  Values months;
  /// Sunday is 0.
  Values weekdays;
  /// `L` as a day of the month.
  bool last_day = false;
  /// `5L`: the weekdays whose last in the month is allowed.
  Values last_weekdays;
  /// `5#2`: at index N, the weekdays whose (N + 1)th in the month is allowed.
  std::array<Values, 5> nth_weekdays;
  /// Neither day field is `*` or `?`. A day then needs to satisfy only one of them.
  bool either_day_field = false;
};

/// Takes any bytes, and throws ERR_INVALID_CRON with the fault. `seed` picks the values that `H` stands for.
CronExpression parse_cron(std::string_view text, std::uint64_t seed = 0);

}  // namespace ebb::modules::scheduler

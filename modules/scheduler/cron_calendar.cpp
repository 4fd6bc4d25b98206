#include "modules/scheduler/cron_calendar.hpp"

#include <algorithm>
#include <chrono>

namespace ebb::modules::scheduler {
namespace {

/// The rarest day, a fifth Monday of February or the like, comes at most 40 years after the last.
constexpr int kYearsToSearch = 41;

bool allows_day(const CronExpression& cron, cctz::civil_day day) {
  const auto in_next_month = [day](int days_on) { return (day + days_on).month() != day.month(); };
  const int weekday = (static_cast<int>(cctz::get_weekday(day)) + 1) % 7;  // cctz starts at Monday
  const bool by_date = cron.days[day.day()] || (cron.last_day && in_next_month(1));
  const bool by_weekday = cron.weekdays[weekday] || cron.nth_weekdays[(day.day() - 1) / 7][weekday] ||
                          (cron.last_weekdays[weekday] && in_next_month(7));
  return cron.either_day_field ? by_date || by_weekday : by_date && by_weekday;
}

/// The first clock reading after `after` that the expression allows.
std::optional<cctz::civil_second> next_reading(const CronExpression& cron, cctz::civil_second after) {
  cctz::civil_second time = after + 1;
  while (time.year() <= after.year() + kYearsToSearch) {
    if (!cron.months[time.month()]) {
      time = cctz::civil_month{time} + 1;
    } else if (!allows_day(cron, cctz::civil_day{time})) {
      time = cctz::civil_day{time} + 1;
    } else if (!cron.hours[time.hour()]) {
      time = cctz::civil_hour{time} + 1;
    } else if (!cron.minutes[time.minute()]) {
      time = cctz::civil_minute{time} + 1;
    } else if (!cron.seconds[time.second()]) {
      ++time;
    } else {
      return time;
    }
  }
  return std::nullopt;
}

/// Near a change of the clocks, a reading earlier than the present one may still lie ahead.
cctz::civil_second earliest_reading_ahead(const cctz::time_zone& zone, Instant now) {
  constexpr std::chrono::hours kOneDay{24};
  const int offset = std::min(
      {zone.lookup(now - kOneDay).offset, zone.lookup(now).offset, zone.lookup(now + kOneDay).offset});
  return cctz::convert(now, cctz::utc_time_zone()) + offset;
}

}  // namespace

std::optional<Instant> next_occurrence(const CronExpression& cron, const cctz::time_zone& zone,
                                       Instant after) {
  const bool every_hour = cron.hours.count() == 24;
  std::optional<Instant> first;
  const auto consider = [&](Instant instant) {
    if (instant > after && (!first || instant < *first)) first = instant;
  };
  for (auto reading = next_reading(cron, earliest_reading_ahead(zone, after)); reading;
       reading = next_reading(cron, *reading)) {
    const cctz::time_zone::civil_lookup instants = zone.lookup(*reading);
    if (first && std::min(instants.pre, instants.post) >= *first) break;
    consider(instants.pre);
    if (every_hour && instants.kind == cctz::time_zone::civil_lookup::REPEATED) consider(instants.post);
  }
  return first;
}

Instant resume_after(const CronExpression& cron, Instant now, Instant reached) {
  // A clock that was further ahead than this was simply wrong, and is not waited for.
  constexpr std::chrono::hours kLongestStep{3};
  constexpr std::chrono::seconds kLongestNudge{2};
  const bool is_frequent = cron.hours.count() == 24 || cron.minutes.count() >= 4;
  return reached - now > (is_frequent ? kLongestNudge : kLongestStep) ? now : std::max(now, reached);
}

}  // namespace ebb::modules::scheduler

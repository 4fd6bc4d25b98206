// Timestamps, durations, time zones and the clock.
#include <algorithm>
#include <chrono>
#include <filesystem>
#include <map>

#include <cctz/civil_time.h>
#include <cctz/time_zone.h>
#include <re2/re2.h>

#include "cel/functions.hpp"
#include "cel/nanoseconds.hpp"
#include "value/text.hpp"

namespace ebb::cel {
namespace {

constexpr std::int64_t kNanosPerMilli = 1'000'000;

std::optional<cctz::time_zone> fixed_zone(const std::string& offset) {
  static const RE2 shape{R"(([+-]?)([01]\d|2[0-3]):?([0-5]\d))"};
  if (offset == "Z" || offset == "z" || offset == "UTC") return cctz::utc_time_zone();
  std::string sign;
  int hours = 0;
  int minutes = 0;
  if (!RE2::FullMatch(offset, shape, &sign, &hours, &minutes)) return std::nullopt;
  return cctz::fixed_time_zone(std::chrono::minutes{(sign == "-" ? -1 : 1) * (hours * 60 + minutes)});
}

// cctz opens any path that it is given and remembers every failure for good, so it sees only real zones.
std::optional<cctz::time_zone> named_zone(const std::string& name) {
  static const RE2 shape{R"([A-Z][\w+-]*(/[\w+-]+){0,2})"};
  std::error_code unreadable;
  cctz::time_zone zone;
  if (RE2::FullMatch(name, shape) &&
      std::filesystem::is_regular_file("/usr/share/zoneinfo/" + name, unreadable) &&
      cctz::load_time_zone(name, &zone)) {
    return zone;
  }
  return std::nullopt;
}

/// The zone that argument `index` names, or UTC if the call has no such argument.
std::optional<cctz::time_zone> zone_argument(const Call& call, std::size_t index) {
  if (call.size() <= index) return cctz::utc_time_zone();
  thread_local std::map<std::string, cctz::time_zone, std::less<>> known;
  if (const auto found = known.find(call.text(index)); found != known.end()) return found->second;
  const std::string name{call.text(index)};
  auto zone = fixed_zone(name);
  if (!zone) zone = named_zone(name);
  if (zone) known.emplace(name, *zone);
  return zone;
}

Value fail_unknown_zone(Call& call) {
  return call.fail("unknown time zone; write one such as 'Europe/Paris' or '+02:00'");
}

Value checked_timestamp(Call& call, Nanoseconds since_epoch) {
  const auto instant = timestamp_in_range(since_epoch);
  return instant ? Value{*instant} : call.fail("out of range: the years are 1 to 9999");
}

/// `unit` times the number 0.`digits`, rounded down.
Nanoseconds fraction_of(std::int64_t unit, std::string_view digits) {
  Nanoseconds numerator = 0;
  Nanoseconds denominator = 1;
  for (const char digit : digits.substr(0, 18)) {
    numerator = numerator * 10 + (digit - '0');
    denominator *= 10;
  }
  return unit * numerator / denominator;
}

Value parse_timestamp(Call& call) {
  static const RE2 shape{R"((\d{4}-\d\d-\d\d)[Tt ](\d\d:\d\d:\d\d)(?:\.(\d+))?([Zz]|[+-]\d\d:?\d\d)?)"};
  std::string date;
  std::string time;
  std::string fraction;
  std::string offset;
  cctz::time_point<cctz::seconds> instant;
  if (RE2::FullMatch({call.text(0).data(), call.text(0).size()}, shape, &date, &time, &fraction, &offset)) {
    const auto zone = offset.empty() ? cctz::utc_time_zone() : fixed_zone(offset);
    if (zone && cctz::parse("%Y-%m-%d %H:%M:%S", date + " " + time, *zone, &instant)) {
      const Nanoseconds whole = Nanoseconds{instant.time_since_epoch().count()} * kNanosPerSecond;
      return checked_timestamp(call, whole + fraction_of(kNanosPerSecond, fraction));
    }
  }
  return call.fail("the text is not an RFC 3339 time, such as '2025-01-31T09:30:00Z'");
}

std::int64_t nanos_per_unit(std::string_view unit) {
  if (unit == "h") return 3600 * kNanosPerSecond;
  if (unit == "m") return 60 * kNanosPerSecond;
  if (unit == "s") return kNanosPerSecond;
  if (unit == "ms") return kNanosPerMilli;
  return unit == "ns" ? 1 : 1000;
}

Value parse_cel_duration(Call& call) {
  static const RE2 term{R"((\d{0,19})(?:\.(\d*))?(ns|us|µs|μs|ms|s|m|h))"};
  re2::StringPiece rest{call.text(0).data(), call.text(0).size()};
  const bool negative = rest.starts_with("-");
  if (negative || rest.starts_with("+")) rest.remove_prefix(1);
  if (rest == "0") return Duration{};
  Nanoseconds total = 0;
  do {
    std::string whole;
    std::string fraction;
    std::string unit;
    if (!RE2::Consume(&rest, term, &whole, &fraction, &unit) || (whole.empty() && fraction.empty())) {
      return call.fail("the text is not a duration such as '1h30m'; the units are h, m, s, ms, us and ns");
    }
    total += Nanoseconds{std::stoull("0" + whole)} * nanos_per_unit(unit) +
             fraction_of(nanos_per_unit(unit), fraction);
  } while (!rest.empty() && duration_in_range(total));
  const auto length = duration_in_range(negative ? -total : total);
  return length && rest.empty() ? Value{*length} : call.fail("out of range: the limit is about 292 years");
}

/// With at least three decimals, as Telo writes it.
Value timestamp_to_string(Call& call) {
  std::string text = format_timestamp(call[0].as_timestamp());
  if (call[0].as_timestamp().nanos == 0) text.insert(text.size() - 1, ".000");
  return text;
}

using Civil = cctz::civil_second;

std::int64_t civil_year(const Civil& time) { return time.year(); }
std::int64_t month_from_zero(const Civil& time) { return time.month() - 1; }
std::int64_t day_from_one(const Civil& time) { return time.day(); }
std::int64_t day_from_zero(const Civil& time) { return time.day() - 1; }
std::int64_t days_since_new_year(const Civil& time) { return cctz::get_yearday(cctz::civil_day{time}) - 1; }
// cctz starts the week on Monday.
std::int64_t days_since_sunday(const Civil& time) {
  return (static_cast<int>(cctz::get_weekday(cctz::civil_day{time})) + 1) % 7;
}
std::int64_t civil_hour(const Civil& time) { return time.hour(); }
std::int64_t civil_minute(const Civil& time) { return time.minute(); }
std::int64_t civil_seconds(const Civil& time) { return time.second(); }

template <std::int64_t (*Field)(const Civil&)>
Value timestamp_field(Call& call) {
  const auto zone = zone_argument(call, 1);
  if (!zone) return fail_unknown_zone(call);
  const cctz::time_point<cctz::seconds> instant{cctz::seconds{call[0].as_timestamp().seconds}};
  return Field(cctz::convert(instant, *zone));
}

Value timestamp_milliseconds(Call& call) {
  return zone_argument(call, 1) ? Value{call[0].as_timestamp().nanos / kNanosPerMilli}
                                : fail_unknown_zone(call);
}

template <std::int64_t NanosPerUnit>
Value duration_in_units(Call& call) {
  return static_cast<std::int64_t>(to_nanoseconds(call[0].as_duration()) / NanosPerUnit);
}

Value format_now(Call& call, const std::string& pattern) {
  const auto zone = zone_argument(call, 0);
  if (!zone) return fail_unknown_zone(call);
  std::string text = cctz::format(pattern, std::chrono::system_clock::now(), *zone);
  constexpr std::string_view kNoOffset = "+00:00";
  if (text.ends_with(kNoOffset)) text.replace(text.size() - kNoOffset.size(), kNoOffset.size(), "Z");
  return text;
}

Value now_as_text(Call& call) { return format_now(call, "%Y-%m-%dT%H:%M:%E3S%Ez"); }
Value today_as_text(Call& call) { return format_now(call, "%Y-%m-%d"); }

template <class Unit>
Value now_in_units(Call&) {
  return std::chrono::floor<Unit>(std::chrono::system_clock::now().time_since_epoch()).count();
}

}  // namespace

std::vector<Function> time_functions() {
  return {
      {"timestamp(string): timestamp", parse_timestamp},
      {"timestamp(int): timestamp",
       [](Call& call) { return checked_timestamp(call, Nanoseconds{call[0].as_int()} * kNanosPerSecond); }},
      {"duration(string): duration", parse_cel_duration},
      {"string(timestamp): string", timestamp_to_string},
      {"int(timestamp): int", [](Call& call) { return Value{call[0].as_timestamp().seconds}; }},
      {"timestamp.getFullYear(string?): int", timestamp_field<civil_year>},
      {"timestamp.getMonth(string?): int", timestamp_field<month_from_zero>},
      {"timestamp.getDate(string?): int", timestamp_field<day_from_one>},
      {"timestamp.getDayOfMonth(string?): int", timestamp_field<day_from_zero>},
      {"timestamp.getDayOfYear(string?): int", timestamp_field<days_since_new_year>},
      {"timestamp.getDayOfWeek(string?): int", timestamp_field<days_since_sunday>},
      {"timestamp.getHours(string?): int", timestamp_field<civil_hour>},
      {"timestamp.getMinutes(string?): int", timestamp_field<civil_minute>},
      {"timestamp.getSeconds(string?): int", timestamp_field<civil_seconds>},
      {"timestamp.getMilliseconds(string?): int", timestamp_milliseconds},
      {"duration.getHours(): int", duration_in_units<3600 * kNanosPerSecond>},
      {"duration.getMinutes(): int", duration_in_units<60 * kNanosPerSecond>},
      {"duration.getSeconds(): int", duration_in_units<kNanosPerSecond>},
      {"duration.getMilliseconds(): int", duration_in_units<kNanosPerMilli>},
      {.signature = "nowIso(string?): string", .body = now_as_text, .deterministic = false},
      {.signature = "today(string?): string", .body = today_as_text, .deterministic = false},
      {.signature = "nowMillis(): int",
       .body = now_in_units<std::chrono::milliseconds>,
       .deterministic = false},
      {.signature = "nowSeconds(): int", .body = now_in_units<std::chrono::seconds>, .deterministic = false},
  };
}

}  // namespace ebb::cel

#include <random>
#include <set>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "modules/scheduler/cron_calendar.hpp"
#include "tests/support/errors.hpp"

namespace ebb::modules::scheduler {
namespace {

using ::testing::ElementsAre;
using testing::error_of;
using ::testing::HasSubstr;

cctz::time_zone zone_named(const std::string& name) {
  cctz::time_zone zone;
  EXPECT_TRUE(cctz::load_time_zone(name, &zone)) << name;
  return zone;
}

Instant instant_at(const std::string& text) {
  Instant instant;
  EXPECT_TRUE(cctz::parse("%Y-%m-%d %H:%M%Ez", text, cctz::utc_time_zone(), &instant)) << text;
  return instant;
}

std::vector<std::string> occurrences(std::string_view cron, const std::string& after, int count,
                                     const std::string& format = "%a %F %T",
                                     const std::string& zone_name = "UTC") {
  const cctz::time_zone zone = zone_named(zone_name);
  std::vector<std::string> found;
  for (Instant now = instant_at(after); count > 0; --count) {
    now = next_occurrence(parse_cron(cron), zone, now).value();
    found.push_back(cctz::format(format, now, zone));
  }
  return found;
}

std::vector<std::string> dates(std::string_view cron, int count) {
  return occurrences(cron, "2024-01-01 00:00Z", count, "%a %F");
}

std::vector<std::string> times_in_paris(std::string_view cron, const std::string& after, int count) {
  return occurrences(cron, after, count, "%d %R%Ez", "Europe/Paris");
}

TEST(Cron, ReadsListsRangesAndSteps) {
  EXPECT_THAT(occurrences("10-30/15,50/5 * * * *", "2024-01-01 00:10Z", 4, "%T"),
              ElementsAre("00:25:00", "00:50:00", "00:55:00", "01:10:00"));
  EXPECT_THAT(occurrences("*/40 0 9 * * ?", "2024-01-01 00:00Z", 3),
              ElementsAre("Mon 2024-01-01 09:00:00", "Mon 2024-01-01 09:00:40", "Tue 2024-01-02 09:00:00"));
}

TEST(Cron, ReadsNamesShorthandsAndLooseSpacing) {
  EXPECT_THAT(dates(" 0  0\t* FEB Fri-Sun\r\n", 4),
              ElementsAre("Fri 2024-02-02", "Sat 2024-02-03", "Sun 2024-02-04", "Fri 2024-02-09"));
  EXPECT_EQ(dates("0 0 * * 7", 3), dates("@weekly", 3));
  EXPECT_THAT(dates("@monthly", 1), ElementsAre("Thu 2024-02-01"));
}

TEST(Cron, FindsLastAndNthDays) {
  EXPECT_THAT(dates("0 0 L * *", 2), ElementsAre("Wed 2024-01-31", "Thu 2024-02-29"));
  EXPECT_THAT(dates("0 0 * * 5L", 2), ElementsAre("Fri 2024-01-26", "Fri 2024-02-23"));
  EXPECT_THAT(dates("0 0 * * sun#2", 2), ElementsAre("Sun 2024-01-14", "Sun 2024-02-11"));
  EXPECT_THAT(dates("0 0 * 2 1#5", 3), ElementsAre("Mon 2044-02-29", "Mon 2072-02-29", "Mon 2112-02-29"));
}

TEST(Cron, TakesEitherDayFieldWhenBothAreGiven) {
  EXPECT_THAT(dates("0 0 9 * fri", 3), ElementsAre("Fri 2024-01-05", "Tue 2024-01-09", "Fri 2024-01-12"));
}

TEST(Cron, HasNoOccurrenceOnADayThatDoesNotExist) {
  EXPECT_FALSE(next_occurrence(parse_cron("0 0 31 4,6 *"), cctz::utc_time_zone(), {}));
}

TEST(Cron, PicksAValueForHFromTheSeed) {
  std::set<std::uint64_t> picked;
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    const CronExpression cron = parse_cron("H(1-3) H/6 * * *", seed);
    EXPECT_EQ(cron.hours.count(), 4U);
    EXPECT_EQ(cron.minutes, parse_cron("H(1-3) H/6 * * *", seed).minutes);
    picked.insert(cron.minutes.to_ullong());
  }
  EXPECT_THAT(picked, ElementsAre(1 << 1, 1 << 2, 1 << 3));
}

TEST(Cron, MovesASkippedTimeOnWithTheClocks) {
  EXPECT_THAT(times_in_paris("30 2 * * *", "2024-03-30 00:00Z", 3),
              ElementsAre("30 02:30+01:00", "31 03:30+02:00", "01 02:30+02:00"));
  EXPECT_THAT(times_in_paris("30 2 * * *", "2024-03-31 03:10+02:00", 1), ElementsAre("31 03:30+02:00"));
  EXPECT_THAT(times_in_paris("*/30 * * * *", "2024-03-31 01:00+01:00", 4),
              ElementsAre("31 01:30+01:00", "31 03:00+02:00", "31 03:30+02:00", "31 04:00+02:00"));
}

TEST(Cron, RepeatsATimeOnlyForAnHourlySchedule) {
  EXPECT_THAT(times_in_paris("30 2 * * *", "2024-10-27 00:00+02:00", 2),
              ElementsAre("27 02:30+02:00", "28 02:30+01:00"));
  EXPECT_THAT(times_in_paris("*/30 * * * *", "2024-10-27 02:00+02:00", 4),
              ElementsAre("27 02:30+02:00", "27 02:00+01:00", "27 02:30+01:00", "27 03:00+01:00"));
}

TEST(Cron, KeepsOrderWhereTheClocksMoveByHalfAnHour) {
  EXPECT_THAT(occurrences("20,40 2 * * *", "2024-10-06 00:00+10:30", 2, "%R%Ez", "Australia/Lord_Howe"),
              ElementsAre("02:40+11:00", "02:50+11:00"));
}

TEST(Cron, NamesTheFault) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "but has 0"},
      {"* * * * * * *", "but has 7"},
      {"@sometimes", "no shorthand"},
      {"60 * * * *", "the minute must be from 0 to 59, not '60'"},
      {"* 1,,2 * * *", "the hour must be from 0 to 23, not ''"},
      {"* * 0 * *", "the day of the month must be from 1 to 31"},
      {"* * 15W * *", "not '15w'"},
      {"* * * january *", "the month must be"},
      {"* * * * 1#6", "the number after # must be from 1 to 5"},
      {"*/0 * * * *", "the step must be"},
      {"30-10 * * * *", "runs backwards"},
      {"99999999999999999999 * * * *", "the minute must be"},
      {std::string(2000, '1'), "bytes long"}};
  for (const auto& entry : cases) {
    EXPECT_THAT(error_of([&] { parse_cron(entry.first); }).message(), HasSubstr(entry.second)) << entry.first;
  }
}

TEST(Cron, RefusesRandomTextOrGivesALaterInstant) {
  const std::array terms{"*", "*",   "*",   "?", "1",  "7",   "1-5",
                         "H", "*/2", "3,6", "L", "5L", "2#3", "H(2-4)/2"};
  constexpr std::string_view kNoise = "*/,-#()HL09 \xff";
  const cctz::time_zone zone = zone_named("America/Havana");
  std::mt19937 random{7};
  int accepted = 0;
  for (int round = 0; round < 2000; ++round) {
    std::string text;
    for (int field = 0; field < 5; ++field) text.append(terms[random() % terms.size()]).append(" ");
    if (round % 2 == 1) text[random() % text.size()] = kNoise[random() % kNoise.size()];
    const Instant after{cctz::seconds{random()}};
    try {
      const std::optional<Instant> next = next_occurrence(parse_cron(text, round), zone, after);
      EXPECT_TRUE(!next || *next > after) << text;
      ++accepted;
    } catch (const Error& error) {
      EXPECT_EQ(error.code(), "ERR_INVALID_CRON") << text;
    }
  }
  EXPECT_GT(accepted, 200);
}

}  // namespace
}  // namespace ebb::modules::scheduler

// A cron expression is read or refused, and its occurrences move forward, also where the clocks change.
#include "fuzz/target.hpp"
#include "modules/scheduler/cron_calendar.hpp"

namespace ebb::fuzzing {

void fuzz(std::string_view input) {
  const auto cron = unless_refused([&] { return modules::scheduler::parse_cron(input, input.size()); });
  if (!cron) return;
  cctz::time_zone zone;
  require(cctz::load_time_zone("Europe/Paris", &zone), "the time zones are installed");
  for (const cctz::civil_second eve :
       {cctz::civil_second{2024, 3, 31, 1, 59}, cctz::civil_second{2024, 10, 27, 2, 59}}) {
    auto after = cctz::convert(eve, zone);
    for (int turn = 0; turn < 3; ++turn) {
      const auto next = modules::scheduler::next_occurrence(*cron, zone, after);
      if (!next) return;
      require(*next > after, "the next occurrence is later");
      after = *next;
    }
  }
}

}  // namespace ebb::fuzzing

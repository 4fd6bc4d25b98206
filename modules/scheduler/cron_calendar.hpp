// When a cron expression next comes due in a time zone.
#pragma once

#include <optional>

#include <cctz/time_zone.h>

#include "modules/scheduler/cron_expression.hpp"

namespace ebb::modules::scheduler {

using Instant = cctz::time_point<cctz::seconds>;

/// The first occurrence later than `after`. Nothing if there is never one, as for 30 February.
///
/// A time that the clocks skip occurs as much later as they moved: 02:30 becomes 03:30. A time that they
/// repeat occurs once, unless the expression allows every hour.
std::optional<Instant> next_occurrence(const CronExpression& cron, const cctz::time_zone& zone,
                                       Instant after);

/// After which time to look for the next occurrence, when the clock shows `now` and has shown `reached`
/// before. Where it has stepped back, a frequent schedule goes on by it, and any other does not repeat what
/// it has done.
Instant resume_after(const CronExpression& cron, Instant now, Instant reached);

}  // namespace ebb::modules::scheduler

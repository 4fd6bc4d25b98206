#include "modules/scheduler/job.hpp"

#include <fmt/format.h>

#include "value/text.hpp"

namespace ebb::modules::scheduler {
namespace {

Value describe_tick(TickTime tick) { return Map{{"scheduledAt", format_time(tick)}}; }

void log_failure(const Logger& log, TickTime tick) {
  log.error("tick failed", Error::from(std::current_exception()), {{"schedule.tick", format_time(tick)}});
}

}  // namespace

Job::Job(ResourceContext& ctx)
    : log_{ctx.log()},
      body_{ctx.config()["invoke"].ref()},
      inputs_{ctx.config()["inputs"].formula({"tick"})},
      gate_{ctx.config()["when"].formula({"tick"})} {}

bool Job::is_wanted(TickTime tick) const {
  try {
    const Value open = gate_ ? gate_(describe_tick(tick)) : true;
    if (!open.is_bool()) {
      log_.error(fmt::format("tick skipped: `when` must give a bool, but gave a {}", open.type_name()));
    } else if (open.as_bool()) {
      return true;
    } else {
      log_.debug("tick skipped: `when` is false");
    }
  } catch (...) {
    log_failure(log_, tick);
  }
  return false;
}

bool Job::run(TickTime tick) const {
  try {
    log_.debug("tick");
    body_.invoke(inputs_ ? inputs_(describe_tick(tick)) : Map{});
    return true;
  } catch (...) {
    log_failure(log_, tick);
    return !InvokeContext::current().cancellation().is_cancelled();
  }
}

}  // namespace ebb::modules::scheduler

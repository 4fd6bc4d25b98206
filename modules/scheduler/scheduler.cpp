#include <algorithm>
#include <memory>
#include <utility>

#include <fmt/format.h>

#include "io/fiber.hpp"
#include "io/sync.hpp"
#include "kernel/host.hpp"
#include "modules/scheduler/cron_calendar.hpp"

namespace ebb::modules::scheduler {
namespace {

/// Waits, ticks, and waits again, so ticks never overlap. As in Telo, it takes no hold.
class Schedule : public Controller {
 public:
  explicit Schedule(ResourceContext& ctx)
      : body_{ctx.config()["invoke"].ref()},
        inputs_{ctx.config()["inputs"].formula({})},
        gate_{ctx.config()["when"].formula({})} {}

  Chain run(ResourceContext& ctx) final {
    const auto ticking = std::make_shared<Ticking>();
    return ctx.effect("tick", [this, &ctx, ticking](Steps& steps) {
      const Inverse cancel_tick = ctx.spawn([this, &ctx, ticking] { keep_ticking(ctx, *ticking); });
      steps.yield([&ctx, ticking, cancel_tick] {
        ticking->stop.cancel();
        ticking->ended.wait_until(io::after(ctx.grace()));
        cancel_tick();
      });
    });
  }

 private:
  struct Ticking {
    CancellationSource stop;
    io::Event ended;
  };

  /// False if `stop` is cancelled first.
  virtual bool wait_until_due(const Logger& log, const CancellationToken& stop) = 0;

  void keep_ticking(ResourceContext& ctx, Ticking& ticking) {
    bool came_due = false;
    while (wait_until_due(ctx.log(), ticking.stop.token())) {
      came_due = true;
      tick(ctx.log());
    }
    if (!came_due && !kernel::Host::of(ctx).options().stop.is_cancelled()) {
      ctx.log().info("stopped before its first tick: a schedule alone does not keep the application running");
    }
    ticking.ended.set();
  }

  /// On the root context that spawn() gave, as an inbound trigger must be.
  void tick(const Logger& log) const {
    try {
      const Value open = gate_ ? gate_() : true;
      if (!open.is_bool()) {
        log.error(fmt::format("tick skipped: `when` must give a bool, but gave a {}", open.type_name()));
      } else if (open.as_bool()) {
        log.debug("tick");
        body_.invoke(inputs_ ? inputs_() : Map{});
      } else {
        log.debug("tick skipped: `when` is false");
      }
    } catch (...) {
      log.error("tick failed", Error::from(std::current_exception()));
    }
  }

  Ref body_;
  Formula inputs_;
  Formula gate_;
};

void log_wait(const Logger& log, std::chrono::milliseconds delay) {
  log.debug("waiting for the next tick", {{"schedule.delay_ms", delay.count()}});
}

class Interval final : public Schedule {
 public:
  explicit Interval(ResourceContext& ctx) : Schedule{ctx}, every_{ctx.config()["every"].duration()} {
    if (every_.count() == 0)
      throw ctx.config()["every"].invalid("must be a positive duration, of at least 1ms");
  }

 private:
  bool wait_until_due(const Logger& log, const CancellationToken& stop) override {
    log_wait(log, every_);
    return !io::wait_for_cancellation(stop, io::after(every_));
  }

  std::chrono::milliseconds every_;
};

class Cron final : public Schedule {
 public:
  explicit Cron(ResourceContext& ctx) : Schedule{ctx} {
    const Config timezone = ctx.config()["timezone"];
    if (!cctz::load_time_zone(timezone.text(), &zone_)) {
      throw timezone.invalid(
          fmt::format("unknown time zone '{}'; write one such as Europe/Paris", timezone.text()));
    }
    const Config cron = ctx.config()["cron"];
    const std::string text = cron.text();
    const auto invalid = [&](std::string_view fault) {
      return cron.invalid(fmt::format("invalid cron expression \"{:.100}\": {}", text, fault));
    };
    try {
      expression_ = parse_cron(text, std::hash<std::string>{}(ctx.name()));
    } catch (const Error& error) {
      throw invalid(error.message());
    }
    if (!next_occurrence(expression_, zone_, now())) throw invalid("none of its months has such a day");
  }

 private:
  using WallClock = std::chrono::system_clock;

  static Instant now() { return std::chrono::floor<cctz::seconds>(WallClock::now()); }

  bool wait_until_due(const Logger& log, const CancellationToken& stop) override {
    // Waits run on the steady clock, which misses a suspended machine and a clock that is set.
    constexpr std::chrono::milliseconds kLongestNap = std::chrono::seconds{1};
    Instant shown = now();
    Instant due = next_due(shown);
    const auto left = [&] { return std::chrono::ceil<std::chrono::milliseconds>(due - WallClock::now()); };
    log_wait(log, left());
    while (!io::wait_for_cancellation(stop, io::after(std::min(left(), kLongestNap)))) {
      const Instant before = std::exchange(shown, now());
      reached_ = std::max(reached_, shown);
      if (shown >= due) return true;
      if (shown < before) due = next_due(shown);
    }
    return false;
  }

  Instant next_due(Instant shown) {
    reached_ = resume_after(expression_, shown, reached_);
    return next_occurrence(expression_, zone_, reached_).value();
  }

  CronExpression expression_;
  cctz::time_zone zone_;
  /// The latest time that the clock has shown.
  Instant reached_{};
};

}  // namespace

void install(kernel::Modules& modules) {
  modules.add_controller<Interval>("scheduler/Interval");
  modules.add_controller<Cron>("scheduler/Cron");
}

}  // namespace ebb::modules::scheduler

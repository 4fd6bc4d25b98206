#include <algorithm>
#include <array>
#include <map>
#include <memory>
#include <mutex>
#include <random>
#include <utility>

#include <fmt/format.h>

#include "io/fiber.hpp"
#include "io/sync.hpp"
#include "kernel/host.hpp"
#include "modules/scheduler/cron_calendar.hpp"
#include "modules/scheduler/shared_ticks.hpp"

namespace ebb::modules::scheduler {
namespace {

/// What names a schedule in its store, alike in every replica.
std::string key_of(ResourceContext& ctx) {
  const Config key = ctx.config()["key"];
  if (!key) return fmt::format("{}.{}", kernel::Host::of(ctx).graph().root->name, kernel::path_of(ctx));
  if (key.text().empty()) throw key.invalid("must not be empty");
  return key.text();
}

/// Two schedules of one application with one key would take each other's ticks. The inverse frees the key.
Inverse reserve_key(ResourceContext& ctx) {
  static std::mutex mutex;
  static std::map<std::pair<const kernel::Host*, std::string>, std::string> users;
  const std::string key = key_of(ctx);
  const std::lock_guard lock{mutex};
  const auto added = users.try_emplace({&kernel::Host::of(ctx), key}, kernel::path_of(ctx));
  if (!added.second) {
    throw Error{
        "ERR_SCHEDULE_KEY_TAKEN",
        fmt::format("the schedules '{}' and '{}' both have the key \"{}\"; give each a `key` of its own",
                    added.first->second, kernel::path_of(ctx), key)};
  }
  return [entry = added.first] {
    const std::lock_guard erasing{mutex};
    users.erase(entry);
  };
}

/// Waits, ticks, and waits again, so ticks never overlap. As in Telo, it takes no hold.
class Schedule : public Controller {
 public:
  explicit Schedule(ResourceContext& ctx) : job_{ctx} {}

  Chain init(ResourceContext& ctx) final {
    // The runs of one `with:` are replicas of each other.
    if (!ctx.config()["store"] || kernel::lasts_one_run(ctx)) return {};
    return ctx.effect("reserve the schedule's key", [&ctx] { return Done{reserve_key(ctx)}; });
  }

  Chain run(ResourceContext& ctx) final {
    const auto ticking = std::make_shared<Ticking>();
    if (ctx.config()["store"]) ticking->shared.emplace(ctx, key_of(ctx), timetable(), job_);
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
    std::optional<SharedTicks> shared;
  };

  /// Without a store: waits for the next tick, and gives its time. Nothing if `stop` is cancelled first.
  virtual std::optional<TickTime> wait_until_due(const Logger& log, const CancellationToken& stop) = 0;
  /// With a store: when the ticks are.
  virtual Timetable timetable() const = 0;

  /// On the root context that spawn() gave, as an inbound trigger must be.
  void keep_ticking(ResourceContext& ctx, Ticking& ticking) {
    const CancellationToken& stop = ticking.stop.token();
    const bool came_due = ticking.shared ? ticking.shared->keep_ticking(stop) : tick_alone(ctx.log(), stop);
    if (!came_due && !kernel::Host::of(ctx).options().stop.is_cancelled()) {
      ctx.log().info("stopped before its first tick: a schedule alone does not keep the application running");
    }
    ticking.ended.set();
  }

  /// False if no tick came due.
  bool tick_alone(const Logger& log, const CancellationToken& stop) {
    bool came_due = false;
    while (const std::optional<TickTime> tick = wait_until_due(log, stop)) {
      came_due = true;
      if (job_.is_wanted(*tick)) job_.run(*tick);
    }
    return came_due;
  }

  Job job_;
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
  std::optional<TickTime> wait_until_due(const Logger& log, const CancellationToken& stop) override {
    log_wait(log, every_);
    const TickTime began = wall_time();
    if (io::wait_for_cancellation(stop, io::after(every_))) return std::nullopt;
    return began + every_;
  }

  Timetable timetable() const override { return multiples_of(every_); }

  std::chrono::milliseconds every_;
};

/// What picks the values of `H`. The standard defines std::seed_seq, so all builds of all replicas agree.
std::uint64_t seed_of(ResourceContext& ctx) {
  if (!ctx.config()["store"]) return std::hash<std::string>{}(ctx.name());
  const std::string key = key_of(ctx);
  const std::vector<unsigned char> bytes{key.begin(), key.end()};
  std::array<std::uint32_t, 1> seed{};
  std::seed_seq(bytes.begin(), bytes.end()).generate(seed.begin(), seed.end());
  return seed.front();
}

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
    const std::uint64_t seed = seed_of(ctx);
    try {
      expression_ = parse_cron(text, seed);
    } catch (const Error& error) {
      throw invalid(error.message());
    }
    if (!next_occurrence(expression_, zone_, now())) throw invalid("none of its months has such a day");
    description_ = fmt::format("{} {}", text, timezone.text());
  }

 private:
  using WallClock = std::chrono::system_clock;

  static Instant now() { return std::chrono::floor<cctz::seconds>(WallClock::now()); }

  std::optional<TickTime> wait_until_due(const Logger& log, const CancellationToken& stop) override {
    // Waits run on the steady clock, which misses a suspended machine and a clock that is set.
    constexpr std::chrono::milliseconds kLongestNap = std::chrono::seconds{1};
    Instant shown = now();
    Instant due = next_due(shown);
    const auto left = [&] { return std::chrono::ceil<std::chrono::milliseconds>(due - WallClock::now()); };
    log_wait(log, left());
    while (!io::wait_for_cancellation(stop, io::after(std::min(left(), kLongestNap)))) {
      const Instant before = std::exchange(shown, now());
      reached_ = std::max(reached_, shown);
      if (shown >= due) return due;
      if (shown < before) due = next_due(shown);
    }
    return std::nullopt;
  }

  Timetable timetable() const override {
    return {description_, [this](TickTime after) -> TickTime {
              return next_occurrence(expression_, zone_, std::chrono::floor<cctz::seconds>(after)).value();
            }};
  }

  Instant next_due(Instant shown) {
    reached_ = resume_after(expression_, shown, reached_);
    return next_occurrence(expression_, zone_, reached_).value();
  }

  CronExpression expression_;
  cctz::time_zone zone_;
  std::string description_;
  /// The latest time that the clock has shown.
  Instant reached_{};
};

}  // namespace

void install(kernel::Modules& modules) {
  modules.add_controller<Interval>("scheduler/Interval");
  modules.add_controller<Cron>("scheduler/Cron");
}

}  // namespace ebb::modules::scheduler

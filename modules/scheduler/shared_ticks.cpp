#include "modules/scheduler/shared_ticks.hpp"

#include <algorithm>
#include <utility>

#include "io/fiber.hpp"
#include "value/random.hpp"
#include "value/text.hpp"

namespace ebb::modules::scheduler {
namespace {

using std::chrono::milliseconds;

constexpr std::int64_t kDefaultMissedLimit = 100;
constexpr milliseconds kDefaultClaimTtl = std::chrono::seconds{10};
/// Keeps a tick that kills its process from doing so for ever.
constexpr std::int64_t kMostAttempts = 5;
/// Between looks at a busy record, at a store that is down, and at the wall clock.
constexpr milliseconds kLookAgainAfter = std::chrono::seconds{1};
constexpr milliseconds kLargestQuietSkew = std::chrono::minutes{1};

/// Ends early if the clock steps back. False if `stop` is cancelled first.
bool wait_for_wall_time(TickTime due, const CancellationToken& stop) {
  TickTime before{};
  for (TickTime shown = wall_time(); shown < due && shown >= before; shown = wall_time()) {
    if (io::wait_for_cancellation(stop, io::after(std::min(due - shown, kLookAgainAfter)))) return false;
    before = shown;
  }
  return !stop.is_cancelled();
}

}  // namespace

SharedTicks::SharedTicks(ResourceContext& ctx, std::string_view key, Timetable timetable, const Job& job)
    : log_{ctx.log()},
      job_{job},
      stored_{ctx.config()["store"].ref().as<kv_store::Store>(), key},
      timetable_{std::move(timetable)},
      repeats_interrupted_{ctx.config()["interrupted"].text() == "repeat"},
      claim_ttl_{ctx.config()["claimTtl"].duration(kDefaultClaimTtl)} {
  const std::string missed = ctx.config()["missed"].text();
  if (missed == "latest") missed_ = Missed::Latest;
  if (missed == "all") missed_ = Missed::All;
  const Config limit = ctx.config()["missedLimit"];
  if (limit && missed_ != Missed::All) throw limit.invalid("applies only with `missed: all`");
  if (missed_ == Missed::All) backlog_limit_ = limit.integer(kDefaultMissedLimit);
  if (claim_ttl_ < std::chrono::seconds{1}) throw ctx.config()["claimTtl"].invalid("must be at least 1s");
}

bool SharedTicks::keep_ticking(const CancellationToken& stop) {
  holder_ = uuid_v4();
  started_ = wall_time();
  seen_ = started_;
  bool is_failing = false;
  TickTime next_look = started_;
  while (wait_for_wall_time(next_look, stop)) {
    try {
      next_look = look(stop);
      if (std::exchange(is_failing, false)) log_.info("the schedule's store answers again");
    } catch (...) {
      if (stop.is_cancelled()) break;
      if (!std::exchange(is_failing, true))
        log_.error("no tick is made until the store answers", Error::from(std::current_exception()));
      // The holder may have been unable to renew, too.
      watched_.clear();
      next_look = wall_time() + kLookAgainAfter;
    }
  }
  return timetable_.next_after(started_) <= wall_time();
}

TickTime SharedTicks::look(const CancellationToken& stop) {
  std::optional<TickRecord> record = [&] {
    const ContextScope stoppable{ResourceContext::root_context(stop)};
    return stored_.read();
  }();
  const TickTime now = wall_time();
  started_ = std::min(started_, now);
  if (!record) {
    stored_.create({.reached = seen_, .timetable = timetable_.description, .since = started_});
    return now;
  }
  seen_ = record->reached;
  if (record->holder == holder_) {
    // The write that took the tick threw, but was made.
    if (stored_.replace(*record)) make(record->reached);
    return now;
  }
  if (!record->holder.empty()) return watch_holder(*record);
  if (record->timetable != timetable_.description && started_ > record->since) {
    adopt_timetable(*record);
    stored_.replace(*record);
    return now;
  }
  if (record->attempts > 0 && record->reached != declined_repeat_) {
    if (repeats_interrupted_ && record->attempts < kMostAttempts) {
      take_and_make(*record, record->reached);
    } else {
      give_up_interrupted(*record);
    }
    return now;
  }

  std::optional<TickTime> due;
  io::run_blocking([&] { due = timetable_.first_of_last(backlog_limit_, allowed_after(*record), now); });
  if (due) {
    take_and_make(*record, *due);
    return now;
  }
  if (record->reached > now + kLargestQuietSkew) {
    log_.warn("the store's latest tick is ahead of this machine's clock, and no earlier one is made",
              {{"schedule.tick", format_time(record->reached)}});
  }
  return timetable_.next_after(now);
}

TickTime SharedTicks::watch_holder(TickRecord record) {
  const TickTime now = wall_time();
  if (std::exchange(watched_, record.version) != record.version) watched_since_ = io::Clock::now();
  if (io::Clock::now() - watched_since_ < record.claim_ttl)
    return std::min(now + kLookAgainAfter, timetable_.next_after(now));
  record.holder.clear();
  if (stored_.replace(record)) {
    log_.warn("a tick was interrupted: the process that took it no longer renews its claim",
              {{"schedule.tick", format_time(record.reached)}});
  }
  return now;
}

void SharedTicks::give_up_interrupted(TickRecord record) const {
  const std::int64_t attempts = std::exchange(record.attempts, 0);
  if (!stored_.replace(record)) return;
  log_.error("an interrupted tick may be unfinished, and is not made again",
             {{"schedule.tick", format_time(record.reached)}, {"schedule.attempts", attempts}});
}

void SharedTicks::take_and_make(TickRecord record, TickTime tick) {
  const bool is_repeat = tick == record.reached;
  if (!job_.is_wanted(tick)) {
    (is_repeat ? declined_repeat_ : declined_) = tick;
    return;
  }
  const TickTime first_owed = timetable_.next_after(owed_after(record));
  record.attempts = is_repeat ? record.attempts + 1 : 1;
  record.reached = tick;
  record.holder = holder_;
  record.claim_ttl = claim_ttl_;
  if (record.timetable != timetable_.description) adopt_timetable(record);
  if (!stored_.replace(record)) return;
  if (first_owed < tick) {
    log_.log(missed_ == Missed::All ? LogLevel::Warn : LogLevel::Info, "missed ticks are left out",
             Map{{"schedule.first_missed", format_time(first_owed)}, {"schedule.tick", format_time(tick)}});
  }
  make(tick);
}

void SharedTicks::make(TickTime tick) {
  seen_ = tick;
  const CancellationSource ended;
  io::Task renewing = io::spawn([&] { renew_until(ended.token()); });
  const bool was_cut_short = !job_.run(tick);
  ended.cancel();
  renewing.join();
  record_end(was_cut_short);
  // Should the record still name the old holder, that tick must not pass for one which is yet to be made.
  holder_ = uuid_v4();
}

void SharedTicks::renew_until(const CancellationToken& ended) const {
  const ContextScope scope{ResourceContext::root_context(ended)};
  // A third leaves time for another try after a failed renewal.
  while (!io::wait_for_cancellation(ended, io::after(claim_ttl_ / 3))) {
    try {
      if (!stored_.amend(holder_, [](TickRecord&) {})) return;
    } catch (...) {
      if (!ended.is_cancelled())
        log_.warn("the claim on a tick could not be renewed", Error::from(std::current_exception()));
    }
  }
}

/// It tries until the store answers, and once more when the grace period is over.
void SharedTicks::record_end(bool was_cut_short) const {
  const CancellationToken shutdown = InvokeContext::current().cancellation();
  const auto end = [was_cut_short, ended = wall_time()](TickRecord& record) {
    record.holder.clear();
    record.ended = ended;
    if (!was_cut_short) record.attempts = 0;
  };
  const CancellationSource patience;
  const CancellationCallback on_shutdown{shutdown, [&] { patience.cancel_after(kLookAgainAfter); }};
  const ContextScope scope{ResourceContext::root_context(patience.token())};
  for (bool is_first_try = true;; is_first_try = false) {
    try {
      if (!stored_.amend(holder_, end) && is_first_try) {
        log_.warn("a tick outlasted its claim, so another may have overlapped it",
                  {{"schedule.tick", format_time(seen_)}});
      }
      return;
    } catch (...) {
      if (is_first_try) log_.warn("a tick's end is not yet recorded", Error::from(std::current_exception()));
    }
    if (io::wait_for_cancellation(shutdown, io::after(kLookAgainAfter))) return;
  }
}

TickTime SharedTicks::owed_after(const TickRecord& record) const {
  return std::max(
      {record.reached, declined_, record.timetable == timetable_.description ? record.since : started_});
}

TickTime SharedTicks::allowed_after(const TickRecord& record) const {
  const TickTime owed = owed_after(record);
  return missed_ == Missed::Skip ? std::max({owed, started_, record.ended}) : owed;
}

void SharedTicks::adopt_timetable(TickRecord& record) const {
  record.timetable = timetable_.description;
  record.since = started_;
}

}  // namespace ebb::modules::scheduler

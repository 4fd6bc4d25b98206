// A schedule with a `store`: its replicas make each tick once among them, and one tick at a time.
//
// Each replica takes a tick when its own clock shows that time. It never compares clocks to tell whether a
// holder lives: a holder rewrites the record, and the others time how long that stands unchanged.
#pragma once

#include <cstdint>

#include "io/clock.hpp"
#include "modules/scheduler/job.hpp"
#include "modules/scheduler/tick_record.hpp"

namespace ebb::modules::scheduler {

class SharedTicks {
 public:
  SharedTicks(ResourceContext& ctx, std::string_view key, Timetable timetable, const Job& job);

  /// Returns once `stop` is cancelled and the tick in hand is over. Cancelling the current context cuts that
  /// tick short. False if no tick came due meanwhile.
  bool keep_ticking(const CancellationToken& stop);

 private:
  enum class Missed : std::uint8_t { Skip, Latest, All };

  /// Does the next thing that the record calls for. Returns when to look again.
  TickTime look(const CancellationToken& stop);
  TickTime watch_holder(TickRecord record);
  void give_up_interrupted(TickRecord record) const;
  void take_and_make(TickRecord record, TickTime tick);
  void make(TickTime tick);
  void renew_until(const CancellationToken& ended) const;
  void record_end(bool was_cut_short) const;

  /// The time after which ticks are owed, and that after which `missed` lets them be made.
  TickTime owed_after(const TickRecord& record) const;
  TickTime allowed_after(const TickRecord& record) const;
  void adopt_timetable(TickRecord& record) const;

  const Logger& log_;
  const Job& job_;
  StoredTicks stored_;
  Timetable timetable_;
  Missed missed_ = Missed::Skip;
  /// How many of the latest ticks that are due may still be made.
  std::int64_t backlog_limit_ = 1;
  bool repeats_interrupted_;
  std::chrono::milliseconds claim_ttl_;

  std::string holder_;
  TickTime started_;
  /// The latest `reached` seen, from which a lost record is made again.
  TickTime seen_;
  /// The latest new tick, and the latest interrupted one, that this replica's `when` left to the others.
  TickTime declined_;
  TickTime declined_repeat_;
  /// A holder's record, and since when it has been seen to stand unchanged.
  kv_store::Version watched_;
  io::Deadline watched_since_;
};

}  // namespace ebb::modules::scheduler

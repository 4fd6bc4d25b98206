// The one record that the replicas of a schedule share. docs/scheduling.md gives its format.
//
// `reached` never goes back, and a tick is taken by the conditional write that moves it there. So no two
// replicas take one tick, whatever their clocks show and however long they were frozen.
#pragma once

#include <optional>
#include <string>

#include "modules/kv-store/store.hpp"
#include "modules/scheduler/timetable.hpp"

namespace ebb::modules::scheduler {

struct TickRecord {
  /// The latest tick that was taken.
  TickTime reached{};
  /// How often that tick has been taken. Zero once it is over.
  std::int64_t attempts = 0;
  /// Who is making it now. Empty if nobody is.
  std::string holder{};
  /// The holder counts as dead once the record has stood unchanged for this long.
  std::chrono::milliseconds claim_ttl{};
  /// When a tick last ended.
  TickTime ended{};
  /// The description of the timetable, and since when it has applied.
  std::string timetable{};
  TickTime since{};
  /// As it was read. It is no part of the stored value.
  kv_store::Version version{};
};

/// Each call throws what the store does.
class StoredTicks {
 public:
  StoredTicks(kv_store::Store& store, std::string_view schedule_key);

  std::optional<TickRecord> read() const;
  /// Does nothing if there is a record.
  void create(const TickRecord& record) const;
  /// False if the record has changed since it was read.
  bool replace(const TickRecord& record) const;
  /// Writes the record anew, after `change`. False if `holder` no longer has the tick.
  bool amend(const std::string& holder, const std::function<void(TickRecord&)>& change) const;

 private:
  kv_store::Store& store_;
  std::string key_;
};

}  // namespace ebb::modules::scheduler

#include "modules/scheduler/tick_record.hpp"

#include <fmt/format.h>

#include "ebb/error.hpp"

namespace ebb::modules::scheduler {
namespace {

/// A store wants an end for each record. This one is later than the rarest cron expression's next tick.
constexpr std::chrono::milliseconds kRecordTtl = std::chrono::years{50};

Value encode_record(const TickRecord& record) {
  const auto millis = [](TickTime time) { return time.time_since_epoch().count(); };
  return Map{{"reached", millis(record.reached)}, {"attempts", record.attempts},
             {"holder", record.holder},           {"claimTtl", record.claim_ttl.count()},
             {"ended", millis(record.ended)},     {"timetable", record.timetable},
             {"since", millis(record.since)}};
}

TickRecord decode_record(const kv_store::Record& stored) {
  const auto millis = [&](std::string_view name) {
    return std::chrono::milliseconds{stored.value[name].as_int()};
  };
  return {.reached = TickTime{millis("reached")},
          .attempts = stored.value["attempts"].as_int(),
          .holder = std::string{stored.value["holder"].as_string()},
          .claim_ttl = millis("claimTtl"),
          .ended = TickTime{millis("ended")},
          .timetable = std::string{stored.value["timetable"].as_string()},
          .since = TickTime{millis("since")},
          .version = stored.version};
}

}  // namespace

StoredTicks::StoredTicks(kv_store::Store& store, std::string_view schedule_key)
    : store_{store}, key_{fmt::format("schedule:{}", schedule_key)} {}

std::optional<TickRecord> StoredTicks::read() const {
  const std::optional<kv_store::Record> stored = store_.get(key_);
  if (!stored) return std::nullopt;
  if (!stored->value["reached"].is_int()) {
    throw Error{
        "ERR_SCHEDULE_KEY_TAKEN",
        fmt::format("another user of the store has the key \"{}\"; give the schedule another `key`", key_)};
  }
  return decode_record(*stored);
}

void StoredTicks::create(const TickRecord& record) const {
  store_.put_if_absent(key_, encode_record(record), kRecordTtl);
}

bool StoredTicks::replace(const TickRecord& record) const {
  return store_.compare_and_set(key_, record.version, encode_record(record), kRecordTtl).has_value();
}

bool StoredTicks::amend(const std::string& holder, const std::function<void(TickRecord&)>& change) const {
  for (std::optional<TickRecord> record = read(); record && record->holder == holder; record = read()) {
    change(*record);
    if (replace(*record)) return true;
  }
  return false;
}

}  // namespace ebb::modules::scheduler

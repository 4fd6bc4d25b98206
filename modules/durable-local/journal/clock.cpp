#include "modules/durable-local/journal/clock.hpp"

#include <algorithm>
#include <array>

#include "ebb/log.hpp"
#include "io/fiber.hpp"
#include "modules/durable-local/journal/formats.hpp"
#include "modules/durable-local/journal/records.hpp"
#include "modules/durable/times.hpp"
#include "value/random.hpp"

namespace ebb::modules::durable_local {
namespace {

using std::chrono::milliseconds;
using std::chrono::nanoseconds;

constexpr milliseconds kSmallestStep{2000};
constexpr milliseconds kLifeOfANote{3000};
/// How far a slow answer may put a process ahead of the others, whose claims it would then take early.
constexpr nanoseconds kLongestLead = milliseconds{100};

kernel::WallTime time_at(io::Deadline instant, nanoseconds offset) {
  return kernel::WallTime{std::chrono::floor<milliseconds>(instant.time_since_epoch() + offset)};
}

}  // namespace

Value ClockNote::encode() const {
  const Map note{{"ahead", ahead.count()}, {"reached", durable::epoch_millis(reached)}, {"id", uuid_v4()}};
  return encode_for_journal(note, "the clock");
}

ClockNote ClockNote::decode(const Value& bytes) {
  if (bytes.is_null()) return {};
  try {
    const Value note = decode_from_journal(bytes);
    return {milliseconds{note["ahead"].as_int()}, durable::from_epoch_millis(note["reached"])};
  } catch (const Error& error) {
    Logger::global().warn("the journal's note of its clock is damaged, and is begun again", error);
    return {};
  }
}

// The note is an entry of no run.
JournalClock::JournalClock(Database& database, Role role)
    : database_{database},
      role_{role},
      read_{fill_in("SELECT {now}, (SELECT entry FROM {p}entries WHERE run = '' AND path = 'clock')",
                    database.dialect())},
      note_{fill_in(R"(INSERT INTO {p}entries AS old (run, path, entry) VALUES ('', 'clock', $1)
          ON CONFLICT (run, path) DO UPDATE SET entry = $1 WHERE old.entry = $2 RETURNING 1)",
                    database.dialect())},
      keep_dates_{fill_in(R"(UPDATE {p}runs SET due_at = due_at + $2
          WHERE status = 'scheduled' AND state IS NULL AND due_at <= 9223372036854775807 - $2
          AND EXISTS (SELECT 1 FROM {p}entries WHERE run = '' AND path = 'clock' AND entry = $1))",
                          database.dialect())} {
  read();
}

void JournalClock::read() {
  for (;;) {
    const io::Deadline asked = io::Clock::now();
    const List row = database_.execute(std::array{Query{read_, {}}}).front().front();
    ClockReading reading{asked, io::Clock::now(), durable::from_epoch_millis(row[0]),
                         ClockNote::decode(row[1])};
    if (const std::optional<ClockNote> note = next_note(reading)) {
      if (role_ == Role::Keeper && !replace_note(row[1], reading.note, *note)) continue;
      reading.note = *note;
    }
    return set(reading);
  }
}

bool JournalClock::replace_note(const Value& old_bytes, const ClockNote& old_note, const ClockNote& note) {
  const Value bytes = note.encode();
  const milliseconds step = note.ahead - old_note.ahead;
  std::vector<Query> batch{{note_, {bytes, old_bytes}}};
  if (step.count() > 0) batch.push_back({keep_dates_, {bytes, step.count()}});
  return !database_.execute(batch).front().empty();
}

void JournalClock::follow(const Logger& log) {
  constexpr std::chrono::seconds kBetweenReadings{1};
  while (!io::wait_for_cancellation(InvokeContext::current().cancellation(), io::after(kBetweenReadings))) {
    try {
      read();
    } catch (const Error& error) {
      log.debug("the journal's clock could not be read", {{"cause", error.message()}});
    }
  }
}

kernel::JournalTime JournalClock::time() const {
  const std::lock_guard lock{mutex_};
  return {time_at(io::Clock::now(), offset_.value()), ahead_};
}

std::optional<ClockNote> JournalClock::next_note(const ClockReading& reading) const {
  const std::lock_guard lock{mutex_};
  const ClockNote& note = reading.note;
  const kernel::WallTime read = reading.database_time + note.ahead;
  const kernel::WallTime reached =
      offset_ ? std::max(note.reached, time_at(reading.asked, *offset_)) : note.reached;
  if (reached - read > kSmallestStep) return ClockNote{reached - reading.database_time, reached};
  if (read - note.reached > kLifeOfANote) return ClockNote{note.ahead, read};
  return std::nullopt;
}

void JournalClock::set(const ClockReading& reading) {
  // The database read its clock at some time between the question and the answer. Within those bounds this
  // machine's own clock is the best guess, and is exact if the database is on it.
  const nanoseconds least = reading.database_time.time_since_epoch() - reading.answered.time_since_epoch();
  const nanoseconds most = least + std::min(reading.answered - reading.asked, kLongestLead);
  const nanoseconds own =
      std::chrono::system_clock::now().time_since_epoch() - io::Clock::now().time_since_epoch();
  const std::lock_guard lock{mutex_};
  ahead_ = reading.note.ahead;
  offset_ = std::clamp(own, least, most) + ahead_;
}

}  // namespace ebb::modules::durable_local

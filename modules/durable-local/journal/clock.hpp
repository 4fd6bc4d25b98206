// A journal's clock: its database's, plus all that this has stepped back. So claims, sleeps and timeouts keep
// their lengths.
//
// The journal holds a note of how far ahead its clock is, and of a time that it has reached. Each process
// reads both clocks now and then, and counts on by its own steady clock in between. A step shows as a reading
// that is earlier than that count or, in a process that has just started, than the note.
#pragma once

#include <mutex>
#include <optional>

#include "io/clock.hpp"
#include "kernel/journal.hpp"
#include "modules/durable-local/journal/database.hpp"

namespace ebb::modules::durable_local {

struct ClockNote {
  std::chrono::milliseconds ahead{};
  kernel::WallTime reached{};

  /// No two are equal, so the bytes show who replaced a note.
  Value encode() const;
  /// An absent or damaged note says that the clock has never stepped back.
  static ClockNote decode(const Value& bytes);
};

struct ClockReading {
  io::Deadline asked;
  io::Deadline answered;
  kernel::WallTime database_time;
  ClockNote note;
};

/// Any thread may call it.
class JournalClock {
 public:
  /// A reader leaves the note as it is.
  enum class Role : std::uint8_t { Keeper, Reader };

  /// Reads it for the first time.
  JournalClock(Database& database, Role role);

  kernel::JournalTime time() const;
  /// Reads it again each second, until the current context is cancelled.
  void follow(const Logger& log);

 private:
  void read();
  /// False if another process has replaced the note first.
  bool replace_note(const Value& old_bytes, const ClockNote& old_note, const ClockNote& note);
  /// What should replace the note, if the database's clock has stepped back or the note is old.
  std::optional<ClockNote> next_note(const ClockReading& reading) const;
  void set(const ClockReading& reading);

  Database& database_;
  Role role_;
  // They work in every format.
  std::string read_, note_, keep_dates_;
  mutable std::mutex mutex_;
  /// The journal's time, less the steady clock's.
  std::optional<std::chrono::nanoseconds> offset_;
  std::chrono::milliseconds ahead_{};
};

}  // namespace ebb::modules::durable_local

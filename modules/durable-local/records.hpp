// What a journal stores. docs/durable-runs.md gives the format.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "ebb/error.hpp"
#include "kernel/journal.hpp"
#include "value/encoding.hpp"

namespace ebb::modules::durable_local {

inline constexpr int kJournalFormat = 1;
inline constexpr std::size_t kMaxEntryBytes = std::size_t{16} << 20;
inline constexpr std::size_t kMaxIdBytes = 1024;

namespace status {
inline constexpr std::string_view kScheduled = "scheduled";
inline constexpr std::string_view kRunning = "running";
inline constexpr std::string_view kParked = "parked";
inline constexpr std::string_view kCompleted = "completed";
inline constexpr std::string_view kFailed = "failed";
inline constexpr std::string_view kCancelled = "cancelled";
}  // namespace status

struct RunRecord {
  std::string id;
  /// `Module.name` of its workflow.
  std::string workflow;
  std::string status;
  kernel::WallTime created_at{};
  /// When a process may next take it, by the journal's clock: its start, the end of its wait, or the end of
  /// its holder's claim.
  std::optional<kernel::WallTime> due_at{};
  /// The execution that has it. Empty if none does.
  std::string holder{};
  Value inputs{};
  /// The ledger's ref of its scope, or null.
  Value effects{};
  /// Of a run that is scheduled after a delay, `{after}`; of a parked one, `{parked}`; of one that ended,
  /// `{result or error, collapsedRegions, collapseReasons}`.
  Value state{};

  bool has_ended() const {
    return status == status::kCompleted || status == status::kFailed || status == status::kCancelled;
  }
};

/// A decision, a step's outcome, a delivery or a note, encoded.
struct Entry {
  std::string path;
  Value bytes;
};

/// The bytes of a value, in which `!sql` statements are kept too. Throws ERR_DURABLE_UNJOURNALABLE_VALUE.
Value encode_for_journal(const Value& value, std::string_view path, std::size_t max_bytes = kMaxEntryBytes);
/// Throws ERR_DURABLE_JOURNAL_CORRUPT.
Value decode_from_journal(const Value& bytes);

/// An error as data, with its doubt and its causes, and back. It loses its secrets, and `data` that is too
/// large or too deep, so encode_for_journal() takes it within kMaxEncodedBytes.
Value store_error(const Error& error);
Error restore_error(const Value& stored);

/// Text that is fit to be a run's id or a token. Otherwise throws `code`, naming `what`.
std::string require_id(const Value& id, std::string_view code, std::string_view what);

}  // namespace ebb::modules::durable_local

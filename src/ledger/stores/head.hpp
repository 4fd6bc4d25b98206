// What a store knows of a tree without reading its log: enough to list it, claim it and prune it.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ebb::ledger {

using Millis = std::chrono::milliseconds;
/// By the store's clock.
using Time = std::chrono::sys_time<Millis>;

// The numbers of these enumerations and bits are stored: never change one.

enum class ScopeKind : std::uint8_t {
  Required = 0,
  BestEffort = 1,
  Passive = 2,
  /// Made for one action that was called outside any boundary.
  Implicit = 3,
  /// A durable run. It is passive, and outlives its owners.
  Run = 4
};

enum class ScopeStatus : std::uint8_t { Open = 0, Closed = 1, RollingBack = 2, Completed = 3 };

/// Why a tree is listed for attention: a set of the bits below.
using Attention = std::uint32_t;
inline constexpr Attention kUnknownOutcome = 1;
inline constexpr Attention kUnfinishedRollback = 2;
inline constexpr Attention kOwnerLost = 4;
inline constexpr Attention kHandlerUnavailable = 8;
inline constexpr Attention kLateNews = 16;
inline constexpr Attention kUnreadable = 32;
inline constexpr Attention kConflict = 64;
inline constexpr Attention kRunHeld = 128;
inline constexpr Attention kRunMissing = 256;
inline constexpr Attention kUnsentAction = 512;

/// "required", "best-effort", "passive", "implicit" or "run".
std::string_view to_string(ScopeKind kind);
/// "open", "closed", "rolling_back" or "completed".
std::string_view to_string(ScopeStatus status);
std::optional<ScopeStatus> parse_scope_status(std::string_view text);
/// "unknown_outcome", "unfinished_rollback", "owner_lost", "handler_unavailable", "late_news", "unreadable",
/// "conflict", "run_held", "run_missing", "unsent_action".
std::vector<std::string_view> attention_names(Attention attention);

// The text in the structures below is valid UTF-8 without NUL. A resource's type and id have at most 256
// bytes.

/// What never changes.
struct Origin {
  std::string name_space;
  /// The outermost boundary's name, or a lone action's id.
  std::string name{};
  ScopeKind kind = ScopeKind::Required;
  Time created_at{};
  std::string trace_id{};
};

/// What the owner says of the tree as a whole.
struct Summary {
  /// The outermost scope's.
  ScopeStatus status = ScopeStatus::Open;
  Attention attention = 0;
  /// The attention in words. Empty where the store added the only bits.
  std::string reason{};
  /// When a worker should next look at it. Absent: never.
  std::optional<Time> due_at{};
  /// The handlers that such a worker must have, each as `id@version`.
  std::vector<std::string> needs{};
  /// Where it waits for a worker: at most 1,024 bytes that mean nothing to a store. "" is the ordinary queue.
  std::string queue{};
  /// When `due_at` was set. It shows that the clock has stepped back since, and means nothing without
  /// `due_at`.
  Time due_since{};
  /// The identity of a durable run's journal. Empty for a run that nobody has entered since format 1.
  std::string journal{};

  bool operator==(const Summary&) const = default;
};

struct Head {
  std::string id;
  Origin origin{};
  Summary summary{};
  /// Empty if it has none.
  std::string owner{};
  /// When the summary was last written.
  Time updated_at{};
  bool pruned = false;

  /// It has ended, and nobody has anything more to do for it.
  bool is_at_rest() const {
    return (summary.status == ScopeStatus::Closed || summary.status == ScopeStatus::Completed) &&
           owner.empty() && summary.attention == 0 && !summary.due_at;
  }
};

/// What a search by resource matches. `id` is empty for a resource that has none.
struct ResourceKey {
  std::string type;
  std::string id{};

  auto operator<=>(const ResourceKey&) const = default;
};

}  // namespace ebb::ledger

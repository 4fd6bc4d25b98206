// An effect without its C++ types: what ebb/ledger.hpp and the Effect module both give the ledger.
// Not part of the stable API.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "ebb/effects.hpp"

namespace ebb::ledger {

/// What the functions of a definition see. Members that a phase cannot know yet are null.
struct Call {
  Value input;
  Value captured{};
  Value output{};
  Value resource{};
  ReceiptRef receipt{};
  ScopeRef scope{};
  std::string idempotency_key{};
  Conflict conflict = Conflict::Fail;
  CancellationToken signal{};
  std::int64_t attempt = 1;
  /// Which send this is, for whoever may have to report on it later: see ledger/calls/late_report.hpp.
  std::int64_t attempt_number = 0;
  std::int64_t rounds = 0;
  std::int64_t earlier_sends = 0;
  /// What Change::compose made.
  Value request{};
};

/// The members that lead into an output: {"card", "id"} for `output.card.id`, and none for all of it.
using OutputPath = std::vector<std::string>;

struct Finding {
  Outcome outcome = Outcome::Unknown;
  Value output{};
};

/// An execution or a recovery. Only `send` is required.
struct Change {
  /// Makes what `send` sends. If it throws, nothing counts as sent.
  std::function<Value(const Call&)> compose{};
  std::function<Value(const Call&)> send{};
  /// Makes the output from what `send` returned. If it throws, the outcome is unknown.
  std::function<Value(const Call&, const Value& result)> keep{};
  /// Why a repeat with the same key is harmless. Empty if it is not.
  std::string idempotent{};
  std::chrono::milliseconds idempotent_for = std::chrono::hours{24};
  std::function<Finding(const Call&)> verify{};
  std::chrono::milliseconds verify_after{};
  std::function<bool(const Call&, const Error&)> refused{};
  /// The pause before the next send, or nothing to give up.
  std::function<std::optional<std::chrono::milliseconds>(int failures, const Error&)> retry{};
  /// Whatever `send` throws is its author's word that the change failed, as a `throw` step is.
  bool throws_own_errors = false;
  /// Whether the other side gets the idempotency key. Absent if that cannot be told.
  std::optional<bool> sends_key{};
};

struct Definition {
  std::string id;
  std::int64_t version = 1;
  std::function<Value(const Call&)> resource{};
  std::function<Value(const Call&)> capture{};
  Change execute{};
  Change recover{};
  /// What `recover` is known to need of the output.
  std::vector<OutputPath> undo_reads{};
  /// Why it needs no undo. Empty if it does.
  std::string unneeded{};
  /// Its undo is held back as a conflict if another scope has since changed one of its resources.
  bool lists_conflicts = false;
  /// Instances of one declaration share an id. Null if this is the only one.
  const void* declaration = nullptr;
  /// For such an instance, which ends before any scope that is older than it is.
  std::uint64_t generation = 0;
  /// `resource` is computed after `capture`, and not before it.
  bool resource_reads_capture = false;

  bool is_recoverable() const { return recover.send || !unneeded.empty(); }
};

}  // namespace ebb::ledger

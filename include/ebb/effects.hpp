// The vocabulary of the ledger: references, results and errors. The calls are in ebb/ledger.hpp.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <exception>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ebb/cancellation.hpp"
#include "ebb/error.hpp"
#include "ebb/value.hpp"

namespace ebb {

struct ScopeRef {
  std::string id;
  /// The id of the outermost scope.
  std::string run_id;
  bool operator==(const ScopeRef&) const = default;
};

struct ReceiptRef {
  std::string id;
  std::string effect_id;
  bool operator==(const ReceiptRef&) const = default;
};

/// What an effect changes. Operators search by type and id.
struct EffectResource {
  std::string type;
  std::string id{};
  std::string name_space{};
  /// Strings, numbers and booleans.
  Map attributes{};
};

/// The numbers are stored. The last two are only for an effect that waits until its boundary is kept.
enum class Outcome : std::uint8_t {
  Running = 0,
  Succeeded = 1,
  Failed = 2,
  Unknown = 3,
  Queued = 4,
  /// A rollback came before it was sent.
  Dropped = 5
};

/// Whether a receipt's change can be undone.
enum class Availability : std::uint8_t {
  Available,
  Unavailable,
  Irreversible,
  Ambiguous,
  Recovered,
  HandlerUnavailable,
  Expired,
  Conflict
};

enum class UnitStatus : std::uint8_t {
  Recovered,
  AlreadyRecovered,
  Failed,
  Ambiguous,
  Irreversible,
  Unavailable,
  HandlerUnavailable,
  Expired,
  Cancelled,
  /// Its undo would overwrite another change. Conflict::Force sends it all the same.
  Conflict
};

enum class RollbackStatus : std::uint8_t { Completed, Partial, NotPossible, Failed, Cancelled };

/// Force overrides the conflicts that the ledger finds. A recovery handler sees it too, for its own.
enum class Conflict : std::uint8_t { Fail, Force };

struct ErrorSummary {
  std::string code;
  std::string message;
};

using LedgerTime = std::chrono::sys_time<std::chrono::milliseconds>;

/// A snapshot of one execution.
struct EffectReceipt {
  ReceiptRef ref;
  std::int64_t version = 1;
  ScopeRef scope{};
  Outcome outcome = Outcome::Running;
  Availability recovery = Availability::Unavailable;
  Value resource{};
  std::string trace_id{};
  LedgerTime started_at{};
  std::optional<LedgerTime> completed_at{};
  std::optional<ErrorSummary> error{};
};

/// What became of one receipt, or of one nested boundary.
struct UnitResult {
  std::string unit_id;
  std::vector<std::string> effect_ids{};
  Value resource{};
  UnitStatus status = UnitStatus::Unavailable;
  std::optional<ErrorSummary> error{};
};

struct RollbackResult {
  ScopeRef scope;
  RollbackStatus status = RollbackStatus::Completed;
  /// In the order of undoing.
  std::vector<UnitResult> units{};
  LedgerTime started_at{};
  LedgerTime completed_at{};
};

struct RecoverOptions {
  /// Kept in the audit.
  std::string reason{};
  Conflict conflict = Conflict::Fail;
  /// Stops a rollback between two units. Handlers see it too.
  CancellationToken signal{};
};

/// What makes an outermost boundary run once, or lets later calls join a passive scope: see docs/keys.md.
struct ScopeKey {
  /// Not empty. It belongs to the scope's name.
  std::string key;
  /// What the repeat of a boundary must be given too.
  Value inputs{};
  /// How long it is remembered once its scope is finished.
  std::chrono::milliseconds lifetime = std::chrono::hours{24};
};

/// An outermost scope, as a listing has it.
struct ListedScope {
  ScopeRef ref;
  std::string name{};
  /// "open", "closed", "rolling_back" or "completed".
  std::string status{};
  /// Why it wants attention, in the names of `ebb effects list --json`, and in words. Empty if it does not.
  std::vector<std::string> attention{};
  std::string reason{};
  LedgerTime created_at{};
};

/// A person's word on an unknown outcome.
struct Resolution {
  /// Succeeded or Failed.
  Outcome outcome;
  /// What a successful execution returned; its recovery handler will see it.
  Value output{};
  std::string reason{};
};

// The names that manifests and JSON use: "already_recovered".
std::string_view to_string(Outcome outcome);
std::string_view to_string(Availability availability);
std::string_view to_string(UnitStatus status);
std::string_view to_string(RollbackStatus status);
std::string_view to_string(Conflict conflict);

Value to_value(const ScopeRef& ref);
Value to_value(const ReceiptRef& ref);
Value to_value(const EffectResource& resource);
Value to_value(const EffectReceipt& receipt);
Value to_value(const UnitResult& result);
Value to_value(const RollbackResult& result);
/// Throws EFFECT_SCOPE_NOT_FOUND for anything but a scope's ref.
void from_value(const Value& value, ScopeRef& ref);
/// Throws EFFECT_SCOPE_NOT_FOUND for a scope's ref, and EFFECT_RECEIPT_NOT_FOUND for anything else.
void from_value(const Value& value, ReceiptRef& ref);
void from_value(const Value& value, EffectReceipt& receipt);

inline constexpr std::array<std::string_view, 28> kEffectErrorCodes{"EFFECT_DUPLICATE_ID",
                                                                    "EFFECT_RESOURCE_FAILED",
                                                                    "EFFECT_CAPTURE_FAILED",
                                                                    "EFFECT_RECOVERY_REQUIRED",
                                                                    "EFFECT_SCOPE_NOT_FOUND",
                                                                    "EFFECT_RECEIPT_NOT_FOUND",
                                                                    "EFFECT_SCOPE_TERMINAL",
                                                                    "EFFECT_OUTCOME_AMBIGUOUS",
                                                                    "EFFECT_ROLLBACK_PARTIAL",
                                                                    "EFFECT_RECOVERY_NOT_DURABLE",
                                                                    "EFFECT_RECOVERY_HANDLER_UNAVAILABLE",
                                                                    "EFFECT_RECOVERY_SHARED_UNIT",
                                                                    "EFFECT_RECOVERY_CONFLICT",
                                                                    "EFFECT_NATIVE_RECOVERY_UNSUPPORTED",
                                                                    "EFFECT_REFUSED",
                                                                    "EFFECT_ZONE_VIOLATED",
                                                                    "EFFECT_SCOPE_BUSY",
                                                                    "EFFECT_LIMIT_EXCEEDED",
                                                                    "EFFECT_OVERLOADED",
                                                                    "EFFECT_INVALID",
                                                                    "EFFECT_RECOVERY_DEFERRED",
                                                                    "EFFECT_STORE_UNAVAILABLE",
                                                                    "EFFECT_STORE_CORRUPT",
                                                                    "EFFECT_STORE_MISSING",
                                                                    "EFFECT_STORE_FORMAT",
                                                                    "EFFECT_KEY_BUSY",
                                                                    "EFFECT_KEY_UNSETTLED",
                                                                    "EFFECT_KEY_MISMATCH"};

/// The base of what the ledger itself throws. A store throws a plain Error.
class EffectError : public Error {
 public:
  using Error::Error;
  /// The code's entry in the manual, relative to the root of the documentation.
  std::string docs_url() const;
};

/// Throw it from an executor or a recovery handler that cannot tell whether its change happened.
class OutcomeUnknownError : public EffectError {
 public:
  explicit OutcomeUnknownError(std::string message, Value details = {}, std::exception_ptr cause = {});
};

/// A boundary could not be undone completely. Its cause() is what the body threw, if anything.
class RollbackError : public EffectError {
 public:
  RollbackError(std::optional<RollbackResult> result, std::exception_ptr recovery_error,
                std::exception_ptr cause);

  /// Absent if the ledger failed before there was one. It is also the error's data().
  const std::optional<RollbackResult>& result() const { return result_; }
  /// The first error of a recovery handler, or of the ledger.
  const std::exception_ptr& recovery_error() const { return recovery_error_; }

 private:
  std::optional<RollbackResult> result_;
  std::exception_ptr recovery_error_;
};

}  // namespace ebb

// Everything that can happen to a receipt or a scope. Their text is ready to be stored.
#pragma once

#include <optional>
#include <string>
#include <variant>

#include "ledger/rules/records.hpp"

namespace ebb::ledger {

/// How a call to the other side went, as far as that bears on when to call again.
struct Pace {
  bool hung = false;
  /// The other side's own wish.
  std::optional<Millis> retry_after{};
};

/// What the evidence says of one send by itself, whatever became of those before it.
struct SendReport {
  /// Succeeded, Failed or Unknown.
  Outcome outcome = Outcome::Failed;
  std::optional<ErrorSummary> error{};
  /// False if it was stopped before the author's code ran.
  bool was_sent = false;
  /// Its error is one that the author's `refused` names.
  bool refused = false;
  bool applied = false;
  std::int64_t calls = 0;
  Pace pace{};
  /// An action inside it was made, which another send would make again.
  bool has_inner_change = false;
};

namespace event {

/// The intent to send the execution, or to repeat what is unknown.
struct SendBegan {};
struct UndoBegan {};
/// It is not to be sent until its boundary is kept.
struct Queued {};
/// The intent to send a queued action that is unsent.
struct TryBegan {};
/// The change's own `retry` goes on to another send.
struct SendRetried {
  SendReport last;
};
struct SendEnded {
  SendReport last;
  /// The author's reason why a repeat is harmless.
  std::string_view idempotent{};
  /// The change has a `verify`.
  bool can_be_verified = false;
};
struct OwnerLost {};
/// `verify` or a person has found out what happened.
struct Settled {
  Outcome outcome;
  /// "verify" or "reconcile".
  std::string action;
  std::string reason;
};
/// What a fenced owner's call came to.
struct LateNews {
  Attempt attempt;
  bool superseded = false;
};
struct UndoUnneeded {
  std::string reason;
};

// These leave a receipt's state as it is.

/// A caller wants it undone, whatever became of earlier tries.
struct UndoRequested {
  bool forced = false;
};
/// A person wants a queued action tried again, whatever became of earlier tries.
struct TryRequested {};
/// The caller who asked for it alone is told that it waits.
struct UndoDeferred {};
/// A look at it that led nowhere.
struct Postponed {
  Pace pace{};
  std::optional<ErrorSummary> error{};
  /// Worth another look then, even if the backoff is longer.
  std::optional<Time> at_the_latest{};
};
struct ConflictFound {
  std::string with;
  /// The other change may yet be undone, so the worker looks again.
  bool may_pass = false;
};
struct OutputCorrected {
  std::string reason;
};
struct LeftToPerson {};
struct HandlerSought {
  bool found;
};
struct PayloadNotStored {};
/// The store's clock now reads earlier than times that the receipt holds.
struct ClockWentBack {};

// For a receipt or a scope.

struct Dismissed {};
struct Audited {
  std::string action;
  std::string reason;
};

// For a scope.

struct BodyEnded {};
/// Its rollback is about to begin for this.
struct BodyFailed {
  ErrorSummary error;
};
/// A durable run enters it again.
struct Reopened {};
/// Its body will never go on. The audit gets the action and the reason.
struct Abandoned {
  std::string action;
  std::string reason;
};
struct RollbackBegan {};
struct RollbackEnded {};
struct NewsRead {
  std::int64_t count;
};

// For the outermost scope of a durable run.

struct JournalNamed {
  std::string journal;
};
struct RunListed {
  RunListing listing;
  std::string reason{};
};
struct RetryAllowed {
  std::string reason;
};

}  // namespace event

using ReceiptEvent =
    std::variant<event::SendBegan, event::UndoBegan, event::SendRetried, event::SendEnded, event::OwnerLost,
                 event::Settled, event::LateNews, event::UndoUnneeded, event::UndoRequested,
                 event::UndoDeferred, event::Postponed, event::ConflictFound, event::OutputCorrected,
                 event::LeftToPerson, event::HandlerSought, event::PayloadNotStored, event::ClockWentBack,
                 event::Dismissed, event::Audited, event::Queued, event::TryBegan, event::TryRequested>;

using ScopeEvent =
    std::variant<event::BodyEnded, event::Reopened, event::Abandoned, event::RollbackBegan,
                 event::RollbackEnded, event::NewsRead, event::Dismissed, event::Audited, event::JournalNamed,
                 event::RunListed, event::RetryAllowed, event::BodyFailed>;

/// Who records an event, and when.
struct Stamp {
  Moment moment;
  /// The latest that the store's clock can read. A wait that must not be cut short starts here.
  Time at_the_latest{};
  std::string_view owner{};
};

}  // namespace ebb::ledger

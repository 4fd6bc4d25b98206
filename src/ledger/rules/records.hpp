// What the ledger knows of a receipt and of a scope. Each has an identity, which never changes, and a
// progress, which changes only through transitions.hpp.
//
// The numbers of the enumerations are stored: never change one.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ebb/detail/effect_definition.hpp"
#include "ledger/stores/head.hpp"

namespace ebb::ledger {

/// When something happened. `step` counts events within the tree, so it orders them whatever the clocks said.
struct Moment {
  Time at{};
  std::int64_t step = 0;
};

struct AuditLine {
  Moment moment;
  /// "rollback", "recover", "reconcile", "dismiss", "verify", "resend", "unneeded", "claim", "late_news",
  /// "owner_lost", "retry" or "cancel_run".
  std::string action;
  /// The owner that recorded it.
  std::string owner;
  /// What was decided: an outcome's name, or empty.
  std::string outcome{};
  std::string reason{};
};

/// The execution, or one try at undoing it.
struct Attempt {
  /// Zero for the execution; undos count from 1.
  std::int64_t number = 0;
  Outcome outcome = Outcome::Running;
  Moment started{};
  std::optional<Moment> ended{};
  /// Who sent it last.
  std::string owner{};
  /// How often an owner set out to send it, and how often it is known to have been sent.
  std::int64_t rounds = 0;
  std::int64_t sends = 0;
  /// When a send last ended in doubt or lost its owner. It stays set once the doubt is settled.
  std::optional<Time> doubted_at{};
  std::optional<ErrorSummary> error{};
  /// What the author sees as `effect.attempt`.
  std::int64_t key_number = 1;
  /// An earlier undo under this key number may have landed, so the number must never rise.
  bool keeps_key_number = false;
  /// One of its sends is known to have changed something.
  bool applied = false;
  /// The most calls that one of its sends in doubt is known to have made.
  std::int64_t reach = 0;
};

enum class ReceiptState : std::uint8_t {
  /// Its resource and capture are being read. It is never stored so.
  Preparing = 0,
  Executing = 1,
  Unknown = 2,
  /// Unknown, and being sent again.
  Repeating = 3,
  Failed = 4,
  Made = 5,
  Undoing = 6,
  UndoUnknown = 7,
  RepeatingUndo = 8,
  UndoFailed = 9,
  /// A late send may have landed after its undo.
  UndoOwed = 10,
  Undone = 11,
  /// It was to be undone, and its author says that it needs no undo.
  Unneeded = 12,
  /// It waits until its boundary is kept, and has never been sent.
  Queued = 13
};

/// Who must act on whatever is left to do.
enum class LeftTo : std::uint8_t { Worker = 0, Person = 1, Nobody = 2 };

/// How a receipt's idempotency keys derive from its id.
enum class KeyForm : std::uint8_t { WholeId = 1, AtMost36 = 2 };

/// What the declaration of an execution or an undo tells a person, who may not have it at hand. No rule
/// depends on it, and the defaults claim nothing.
struct ChangeTraits {
  std::optional<bool> sends_key{};
  /// False if only a person can settle an unknown outcome.
  bool may_settle_itself = true;
};

struct ReceiptIdentity {
  std::string name;
  std::string scope{};
  std::string effect_id{};
  std::int64_t version = 1;
  bool recoverable = false;
  Value resource{};
  std::string trace_id{};
  KeyForm key_form = KeyForm::AtMost36;
  /// When its capture had been read, if it has one. Of two calls side by side, the one that read last may
  /// hold the other's value, so its undo goes first.
  std::optional<Moment> captured{};
  /// Its machine's clock when it was ready to be sent, in microseconds, if it has a resource. It orders the
  /// changes of different trees that are too close for the store's clock.
  std::int64_t machine_time = 0;
  ChangeTraits execute{};
  ChangeTraits recover{};
  std::vector<OutputPath> undo_reads{};
};

/// The worker's wait after calls that got a receipt nowhere.
struct Backoff {
  /// How many there have been in a row.
  std::int64_t tries = 1;
  Time since{};
  Millis length{};
  /// The last one got no answer for a long time.
  bool hung = false;
};

/// For an action that is sent once its boundary is kept. One that has certainly failed gets a new *try*.
struct Queueing {
  /// When its latest try began, and which round of the execution that was. Absent before the first.
  std::optional<Moment> tried{};
  std::int64_t first_round = 0;
};

struct ReceiptProgress {
  ReceiptState state = ReceiptState::Preparing;
  Attempt execution{};
  /// Its place on its scope's stack: the step at which the execution first ended.
  std::optional<std::int64_t> place{};
  /// The first and the latest few.
  std::vector<Attempt> undos{};
  /// The number of the undo that late news last made necessary.
  std::optional<std::int64_t> owed_undo{};
  LeftTo left_to = LeftTo::Worker;
  std::optional<Backoff> backoff{};
  /// What its undo would overwrite, or has overwritten.
  std::optional<std::string> conflict{};
  /// When the latest request to undo it was made, if that overrides the conflicts up to then.
  std::optional<Time> forced{};
  /// A request for it alone had to wait, so its undo stays wanted.
  bool undo_deferred = false;
  /// It was taken for failed and made again: by its durable run under another receipt, or by a new try.
  bool superseded = false;
  /// False if a payload could be kept only in the memory of the process that made it.
  bool durable = true;
  bool handler_missing = false;
  std::vector<AuditLine> audit{};
  /// Present in all states of a queued action. No rollback counts it, or undoes it.
  std::optional<Queueing> queued{};

  /// A queued action that is known not to have happened so far.
  bool is_unsent() const {
    return queued && (state == ReceiptState::Queued || state == ReceiptState::Failed);
  }
  const Attempt& latest() const { return undos.empty() ? execution : undos.back(); }
  Attempt& latest() { return undos.empty() ? execution : undos.back(); }
  /// Null if it is not kept.
  const Attempt* attempt(std::int64_t number) const {
    const auto undo = std::ranges::find(undos, number, &Attempt::number);
    return number == 0 ? &execution : undo == undos.end() ? nullptr : &*undo;
  }
};

struct ScopeIdentity {
  /// Empty for the outermost scope, whose `parent` means nothing.
  std::string name;
  std::string parent{};
  /// What its author calls it.
  std::string label{};
  ScopeKind kind = ScopeKind::Required;
  Moment opened{};
  /// Each of its units waits for all the later ones to be undone.
  bool strict_order = false;

  bool is_automatic() const { return kind == ScopeKind::Required || kind == ScopeKind::BestEffort; }
};

/// Why a durable run's tree is listed, apart from its receipts.
enum class RunListing : std::uint8_t { None = 0, Held = 1, Missing = 2 };

struct RunProgress {
  /// The identity of its journal.
  std::string journal{};
  /// The step at which it was last allowed a retry, or 0.
  std::int64_t retried = 0;
  RunListing listing = RunListing::None;
  std::string reason{};
};

struct ScopeProgress {
  ScopeStatus status = ScopeStatus::Open;
  /// When its body ended. The step is its place on its parent's stack.
  std::optional<Moment> exited{};
  std::optional<Moment> rollback_started{};
  std::optional<Moment> rollback_ended{};
  /// A passive scope whose owner was lost before its body ended.
  bool interrupted = false;
  std::vector<AuditLine> audit{};
  /// Only the outermost scope counts it.
  std::int64_t news_read = 0;
  /// Only the outermost scope of a durable run has it.
  std::optional<RunProgress> run{};
  /// The error of its body, if that began its rollback.
  std::optional<ErrorSummary> failure{};
};

}  // namespace ebb::ledger

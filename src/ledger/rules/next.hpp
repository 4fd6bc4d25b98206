// What is due next for a receipt, and from whom. Rollbacks, the worker, the attention list and the advice of
// `show` all ask here, so they cannot disagree.
//
// Everything here is pure. transitions.hpp says how a receipt comes to be in each state.
#pragma once

#include "ebb/detail/effect_definition.hpp"
#include "ledger/rules/records.hpp"

namespace ebb::ledger {

/// A caller's wish to have a receipt undone now.
struct Request {
  /// For this receipt alone, rather than as part of a rollback.
  bool is_alone = false;
  bool forced = false;
};

/// A receipt, and all that its tree adds to it.
struct Facts {
  const ReceiptIdentity& identity;
  const ReceiptProgress& progress;
  /// The rollback of a scope around it has begun.
  bool rolled_back = false;
  /// It was made in a passive scope that never reached its end.
  bool interrupted = false;
  /// An automatic boundary around it is open, and may yet roll back.
  bool undecided = false;
  bool has_capture = false;
  bool has_input = false;
  bool has_output = false;
  /// Among the units that it must keep its order with, a later one holds it back.
  bool is_held_back = false;
  /// Among those, an earlier one has been undone since it began.
  bool is_overtaken = false;
  /// It has a capture, and a later change to its resource stands and is not to be undone.
  bool is_overwritten = false;
  std::optional<Request> request{};
};

enum class Next : std::uint8_t {
  /// It failed, is undone, or stands and may do so.
  Nothing,
  AwaitSend,
  /// It is queued, and a boundary around it is open.
  AwaitBoundary,

  // The worker's.
  SendQueued,
  Settle,
  Undo,
  AwaitLaterUnit,

  // A person's.
  Reconcile,
  SendRefused,
  UndoRefused,
  Conflict,
  Irreversible,
  Expired,
  NotStored,
  Interrupted,
  MadeTwice
};

struct Due {
  Next next = Next::Nothing;
  /// Nobody, if there is nothing to do or a person has dismissed it.
  LeftTo from = LeftTo::Nobody;

  /// True if the worker has a call to make.
  bool is_workers_call() const { return from == LeftTo::Worker && next != Next::AwaitLaterUnit; }
};

Due due_next(const Facts& facts);

/// The way to do what is due, given what the action's author declared.
enum class Way : std::uint8_t {
  Verify,
  SendAgain,
  SendUndo,
  AwaitSlowSend,
  AwaitLaterUnit,
  ListConflict,
  NoUndoNeeded,
  AskPerson
};

/// For a receipt that is to be settled or undone. The store's clock reads between the two times.
Way way_to(const Facts& facts, const Definition& definition, Time earliest, Time latest);
/// True if its undo is wanted, and its author says that none is needed. Nothing else about it matters then.
bool needs_no_undo(const Facts& facts, const Definition& definition);

/// Whether the attempt in hand may be sent once more: by the change's own `retry`, or to settle it.
bool may_send_again(const Facts& facts, const Definition& definition, bool in_doubt, Time now);
/// Until then a send in doubt may still land: `verify` cannot prove that it failed, and no undo starts.
std::optional<Time> slow_send_ends(const Attempt& attempt, const Change& change);
/// When the worker may next call for it.
Time ready_at(const ReceiptProgress& progress, Time now);

/// Why two units keep their order.
enum class Bond : std::uint8_t { SharedResource, StrictOrder };
/// True if `earlier` must not be undone before `later` is.
bool holds_back(const Facts& later, const Facts& earlier, Bond bond);

/// True if `later` is a change that stands and is not to be undone, which a send for an earlier one would
/// overwrite.
bool is_kept_over_it(const Facts& later);

/// True if its change has been made or may have been, and is not undone; or if it is queued and not dropped.
bool may_stand(const Facts& facts);

/// True if a person supplied its output and its undo fails, which that output may be the cause of.
bool may_correct_output(const Facts& facts);

}  // namespace ebb::ledger

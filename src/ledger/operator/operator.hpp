// The ledger as a person sees it: what `ebb effects` and the console are built on.
//
// It works by ids alone and answers with values, which are also the commands' JSON. Times count milliseconds
// from the epoch. Reading takes nothing from any owner and writes nothing. Only rollback() and recover() call
// handlers. Make the core with `all_namespaces`, unless one namespace was asked for.
#pragma once

#include <string>
#include <string_view>

#include "ledger/owner/core.hpp"

namespace ebb::ledger {

/// Whether a person gave no output, or gave `null` as their answer.
enum class NullOutput : std::uint8_t { Omitted, Given };

/// Whether the core has the application's definitions, or a worker must send the undos.
enum class Handlers : std::uint8_t { Here, Elsewhere };

class Operator {
 public:
  explicit Operator(Core& core) : core_{core} {}

  /// Outermost scopes: `{id, namespace, name, kind, status, attention: [name], reason, createdAt, updatedAt,
  /// dueAt?, owner?, traceId?, pruned}`. A core of one namespace lists only that.
  List list(ListQuery query) const;
  /// The same, for Overview::rows().
  std::vector<Head> heads(ListQuery query) const;
  /// All that want attention, oldest first.
  std::vector<Head> attention_list() const;
  /// Those that changed a resource, given as TYPE:ID or as its id alone. A type and an id may both hold
  /// colons, so every reading is searched, with and without blanks around the colon.
  std::vector<Head> heads_by_resource(ListQuery query, const std::string& resource) const;
  /// The outermost scope with this id, if it passes the query's `attention` and `status`.
  std::vector<Head> heads_by_id(const ListQuery& query, const std::string& id) const;
  /// How many live processes run a worker for the namespace, or else for any that this core sees.
  std::size_t workers(std::optional<std::string> name_space = {}) const;

  /// A scope, a receipt or an attempt: `{id, type: scope|receipt, root: (as in Overview::rows), fingerprint,
  /// scopes, receipts, timeline, advice}`, with only what is inside `id`.
  /// - scopes: `{id, parent?, name, kind, status, result?, whyRolledBack?, depth, openedAt, exitedAt?,
  /// audit}`
  /// - receipts: an EffectReceipt, plus `{executionKey, recoveryKey, sendsExecutionKey?, sendsRecoveryKey?,
  /// undoReads, attempts, audit, attention?, dismissed, payloads?}`
  /// - attempts: `{id, phase: execute|recover, outcome, startedAt, endedAt?, owner, sends, wasInDoubt,
  /// keyNumber, error?}`; `sends` lacks any during which the process was lost
  /// - audit: `{at, action, owner: who recorded it, lostOwner?, outcome, reason}`
  /// - timeline, in order: `{at, depth, subject: an id, name, event, detail}`
  /// - advice: `{subject, why, leftTo: worker|person, next, commands: [text], attempt?}`; the commands lack
  /// `--ledger`, and `attempt` is the id to reconcile
  Value show(std::string_view id, bool with_payloads = false) const;

  /// What rollback() would do, in order: `{unitId, depth, effectId?, effectVersion?, name?, resource?,
  /// status}`. A status is a unit's, or "runnable"; a nested scope has "nested" and is followed by its own
  /// units. A unit whose handler should be here, but is not, is "handler_unavailable". Conflicts with other
  /// scopes are found only when an undo is about to be sent.
  List plan(std::string_view scope_id, Conflict conflict = Conflict::Fail,
            Handlers handlers = Handlers::Here) const;
  /// Whether rollback() would cancel the durable run that the scope belongs to. The run learns of that when
  /// it next wakes, unless its journal is told.
  bool cancels_run(std::string_view scope_id) const;

  // Each of these is audited with its reason, and throws EFFECT_INVALID if that is blank. Given a
  // fingerprint, one throws EFFECT_SCOPE_CHANGED unless show() would give the same once the scope is held.

  /// It writes nothing if the scope is wholly undone.
  RollbackResult rollback(std::string_view scope_id, const std::string& reason,
                          Conflict conflict = Conflict::Fail, std::string_view fingerprint = {}) const;
  UnitResult recover(std::string_view receipt_id, const std::string& reason,
                     Conflict conflict = Conflict::Fail) const;
  /// The same two for a core without definitions. Each gives nothing if it has left undos to a worker, and
  /// otherwise its result.
  std::optional<RollbackResult> request_rollback(std::string_view scope_id, const std::string& reason,
                                                 Conflict conflict = Conflict::Fail,
                                                 std::string_view fingerprint = {}) const;
  std::optional<UnitResult> request_recovery(std::string_view receipt_id, const std::string& reason,
                                             Conflict conflict = Conflict::Fail) const;
  /// Also throws EFFECT_INVALID for an output that lacks what the undo reads.
  EffectReceipt reconcile(std::string_view receipt_id, const Resolution& resolution,
                          NullOutput null = NullOutput::Omitted) const;
  /// False, with nothing recorded, if nothing is left in the scope. With a fingerprint, that is a change too.
  bool dismiss(std::string_view scope_id, const std::string& reason, std::string_view fingerprint = {}) const;

 private:
  Core& core_;
};

/// Throws EFFECT_INVALID if it is blank.
void require_reason(const std::string& reason);

}  // namespace ebb::ledger

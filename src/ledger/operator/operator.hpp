// The ledger as a person sees it: what `ebb effects` and the console are built on.
//
// It works by ids alone and answers with values, which are also the commands' JSON. Times count milliseconds
// from the epoch. Reading takes nothing from any owner and writes nothing. Only rollback() and recover() need
// the core to have definitions. Make the core with `all_namespaces`, unless one namespace was asked for.
#pragma once

#include <string>
#include <string_view>

#include "ledger/owner/core.hpp"

namespace ebb::ledger {

class Operator {
 public:
  explicit Operator(Core& core) : core_{core} {}

  /// Outermost scopes: `{id, namespace, name, kind, status, attention: [name], reason, createdAt, updatedAt,
  /// dueAt?, owner?, traceId?, pruned}`. A core of one namespace lists only that.
  List list(ListQuery query) const;
  /// Those that changed TYPE:ID. A type and an id may both hold colons, so every reading is searched.
  List list_by_resource(ListQuery query, const std::string& resource) const;
  /// The outermost scope with this id, if it passes the query's `attention` and `status`.
  List list_by_id(const ListQuery& query, const std::string& id) const;

  /// A scope, a receipt or an attempt: `{id, type: scope|receipt, root: (as in list), scopes, receipts,
  /// timeline, advice}`, with only what is inside `id`.
  /// - scopes: `{id, parent?, name, kind, status, depth, openedAt, exitedAt?, audit}`
  /// - receipts: an EffectReceipt, plus `{executionKey, recoveryKey, attempts, audit, attention?, dismissed,
  /// payloads?}`
  /// - attempts: `{id, phase: execute|recover, outcome, startedAt, endedAt?, owner, sends, keyNumber,
  /// error?}`
  /// - audit: `{at, action, owner, outcome, reason}`
  /// - timeline, in order: `{at, depth, subject: an id, name, event, detail}`
  /// - advice: `{subject, why, commands: [text], attempt?}`; the commands lack `--ledger`, and `attempt` is
  /// the id to reconcile
  Value show(std::string_view id, bool with_payloads = false) const;

  /// What rollback() would do, in order: `{unitId, depth, effectId?, effectVersion?, name?, resource?,
  /// status}`. A status is a unit's, or "runnable"; a nested scope has "nested" and is followed by its own
  /// units. A unit that this core has no definition for is "handler_unavailable". Conflicts with other
  /// scopes are found only when an undo is about to be sent.
  List plan(std::string_view scope_id, Conflict conflict = Conflict::Fail) const;
  /// Whether rollback() would cancel the durable run that the scope belongs to. The run learns of that when
  /// it next wakes, unless its journal is told.
  bool cancels_run(std::string_view scope_id) const;

  // Each of these is audited with its reason, and throws EFFECT_INVALID if that is blank.

  RollbackResult rollback(std::string_view scope_id, const std::string& reason,
                          Conflict conflict = Conflict::Fail) const;
  UnitResult recover(std::string_view receipt_id, const std::string& reason,
                     Conflict conflict = Conflict::Fail) const;
  EffectReceipt reconcile(std::string_view receipt_id, const Resolution& resolution) const;
  void dismiss(std::string_view scope_id, const std::string& reason) const;

 private:
  Core& core_;
};

}  // namespace ebb::ledger

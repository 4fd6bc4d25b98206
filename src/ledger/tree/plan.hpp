// What a rollback would do, and what callers are told of it, read from the records alone.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ledger/tree/tree.hpp"

namespace ebb::ledger {

/// The scope's units in the order of undoing: the last to end comes first. Failed executions are left out.
std::vector<Unit> stack_of(const Scope& scope);

/// What a request to undo the receipt comes to without calling a handler. Absent if a handler has to run.
std::optional<UnitStatus> status_without_a_call(const Facts& facts);

/// True if the scope's rollback ran, and left nothing.
bool is_undone(const Scope& scope);
/// What another rollback of such a scope comes to. It has the times of the one that undid it.
RollbackResult result_when_undone(const Tree& tree, const Scope& scope);
/// The distinct effects on the stacks of the scope and those inside it, in the order in which they ended.
std::vector<std::string> effect_ids(const Scope& scope);

bool is_good(UnitStatus status);
RollbackStatus aggregate_status(const std::vector<UnitResult>& units);
/// The status of a nested scope's one row in its parent's result.
UnitStatus nested_status(const RollbackResult& result);

/// That of its execution. No record says that a queued action is dropped: that follows from its scope, or its
/// dismissal.
Outcome outcome_of(const Receipt& receipt);
EffectReceipt snapshot(const Tree& tree, const Receipt& receipt);

}  // namespace ebb::ledger

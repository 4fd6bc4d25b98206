#include "ledger/tree/plan.hpp"

#include <algorithm>
#include <limits>
#include <unordered_set>

namespace ebb::ledger {
namespace {

/// What has not ended yet is on top, the earliest to begin uppermost: it is the one that would end last.
std::int64_t stack_position(const Unit& unit) {
  constexpr std::int64_t kTop = std::numeric_limits<std::int64_t>::max();
  if (unit.scope) {
    const std::optional<Moment>& exited = unit.scope->progress().exited;
    return exited ? exited->step : kTop - unit.scope->identity().opened.step;
  }
  const ReceiptProgress& progress = unit.receipt->progress();
  return progress.place.value_or(kTop - progress.execution.started.step);
}

bool nothing_stands_in(const Scope& scope) {
  return std::ranges::all_of(scope.units(), [](const Unit& unit) {
    if (unit.scope) return unit.scope->status() != ScopeStatus::RollingBack && nothing_stands_in(*unit.scope);
    return unit.receipt->progress().queued || due_next(own_facts(*unit.receipt)).next == Next::Nothing;
  });
}

void collect_effect_ids(const Scope& scope, std::unordered_set<std::string_view>& seen,
                        std::vector<std::string>& ids) {
  const std::vector<Unit> units = stack_of(scope);
  for (std::size_t index = units.size(); index-- > 0;) {
    const auto& [receipt, nested] = units[index];
    if (nested) {
      collect_effect_ids(*nested, seen, ids);
    } else if (seen.insert(receipt->identity().effect_id).second) {
      ids.push_back(receipt->identity().effect_id);
    }
  }
}

Availability availability_of(const Tree& tree, const Receipt& receipt) {
  const ReceiptProgress& progress = receipt.progress();
  if (progress.execution.outcome == Outcome::Running)
    return receipt.identity().recoverable ? Availability::Unavailable : Availability::Irreversible;
  const Facts facts = tree.facts(receipt, Request{});
  const Next next = due_next(facts).next;
  if (next == Next::Undo || next == Next::AwaitLaterUnit) {
    if (progress.conflict) return Availability::Conflict;
    return progress.handler_missing ? Availability::HandlerUnavailable : Availability::Available;
  }
  switch (*status_without_a_call(facts)) {
    case UnitStatus::AlreadyRecovered:
      return Availability::Recovered;
    case UnitStatus::Ambiguous:
      return Availability::Ambiguous;
    case UnitStatus::Irreversible:
      return Availability::Irreversible;
    case UnitStatus::Expired:
      return Availability::Expired;
    case UnitStatus::Conflict:
      return Availability::Conflict;
    default:
      return Availability::Unavailable;
  }
}

}  // namespace

std::vector<Unit> stack_of(const Scope& scope) {
  std::vector<Unit> units = scope.units();
  std::erase_if(units, [](const Unit& unit) {
    return unit.receipt && (unit.receipt->state() == ReceiptState::Failed || unit.receipt->progress().queued);
  });
  std::ranges::sort(units, std::greater{}, stack_position);
  return units;
}

std::optional<UnitStatus> status_without_a_call(const Facts& facts) {
  if (facts.progress.queued) return UnitStatus::Irreversible;
  switch (due_next(facts).next) {
    case Next::Undo:
      return std::nullopt;
    case Next::Nothing:
      if (facts.progress.state != ReceiptState::Failed) return UnitStatus::AlreadyRecovered;
      return facts.identity.recoverable ? UnitStatus::Unavailable : UnitStatus::Irreversible;
    case Next::AwaitSend:
    case Next::Settle:
    case Next::Reconcile:
    case Next::AwaitLaterUnit:
      return UnitStatus::Ambiguous;
    case Next::Conflict:
      return UnitStatus::Conflict;
    case Next::Irreversible:
      return UnitStatus::Irreversible;
    case Next::Expired:
      return UnitStatus::Expired;
    case Next::NotStored:
      return UnitStatus::Unavailable;
    case Next::AwaitBoundary:
    case Next::SendQueued:
    case Next::SendRefused:
    case Next::UndoRefused:
    case Next::Interrupted:
    case Next::MadeTwice:
      break;
  }
  return UnitStatus::Failed;
}

bool is_undone(const Scope& scope) {
  return scope.status() == ScopeStatus::Completed && nothing_stands_in(scope);
}

RollbackResult result_when_undone(const Tree& tree, const Scope& scope) {
  const ScopeProgress& progress = scope.progress();
  const Moment started = progress.rollback_started.value_or(progress.exited.value_or(Moment{}));
  RollbackResult result{.scope = tree.ref(scope),
                        .started_at = started.at,
                        .completed_at = progress.rollback_ended.value_or(started).at};
  for (const auto& [receipt, nested] : stack_of(scope)) {
    UnitResult unit{.unit_id = receipt ? tree.ref(*receipt).id : tree.ref(*nested).id,
                    .effect_ids = receipt ? std::vector{receipt->identity().effect_id} : effect_ids(*nested),
                    .resource = receipt ? receipt->identity().resource : Value{},
                    .status = UnitStatus::AlreadyRecovered};
    if (!unit.effect_ids.empty()) result.units.push_back(std::move(unit));
  }
  return result;
}

std::vector<std::string> effect_ids(const Scope& scope) {
  std::unordered_set<std::string_view> seen;
  std::vector<std::string> ids;
  collect_effect_ids(scope, seen, ids);
  return ids;
}

bool is_good(UnitStatus status) {
  return status == UnitStatus::Recovered || status == UnitStatus::AlreadyRecovered;
}

RollbackStatus aggregate_status(const std::vector<UnitResult>& units) {
  const auto any_is = [&](UnitStatus status) {
    return std::ranges::count(units, status, &UnitResult::status) > 0;
  };
  if (std::ranges::all_of(units, is_good, &UnitResult::status)) return RollbackStatus::Completed;
  if (any_is(UnitStatus::Cancelled)) return RollbackStatus::Cancelled;
  if (std::ranges::any_of(units, is_good, &UnitResult::status)) return RollbackStatus::Partial;
  return any_is(UnitStatus::Failed) ? RollbackStatus::Failed : RollbackStatus::NotPossible;
}

UnitStatus nested_status(const RollbackResult& result) {
  if (result.status == RollbackStatus::Completed) return UnitStatus::Recovered;
  if (result.status == RollbackStatus::Cancelled) return UnitStatus::Cancelled;
  if (std::ranges::count(result.units, UnitStatus::Failed, &UnitResult::status) > 0)
    return UnitStatus::Failed;
  return std::ranges::find_if_not(result.units, is_good, &UnitResult::status)->status;
}

Outcome outcome_of(const Receipt& receipt) {
  const bool is_dropped = receipt.progress().is_unsent() && !may_stand(own_facts(receipt));
  return is_dropped ? Outcome::Dropped : receipt.progress().execution.outcome;
}

EffectReceipt snapshot(const Tree& tree, const Receipt& receipt) {
  const ReceiptIdentity& identity = receipt.identity();
  const Attempt& execution = receipt.progress().execution;
  return {.ref = tree.ref(receipt),
          .version = identity.version,
          .scope = tree.ref(receipt.scope()),
          .outcome = outcome_of(receipt),
          .recovery = availability_of(tree, receipt),
          .resource = identity.resource,
          .trace_id = identity.trace_id,
          .started_at = execution.started.at,
          .completed_at = execution.ended ? std::optional{execution.ended->at} : std::nullopt,
          .error = execution.error};
}

}  // namespace ebb::ledger

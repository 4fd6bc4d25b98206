#include "ledger/rules/plan.hpp"

#include <algorithm>
#include <limits>
#include <unordered_set>

#include <fmt/format.h>

namespace ebb::ledger {
namespace {

/// What has not ended yet is on top, the earliest to begin uppermost: it is the one that would end last.
std::int64_t stack_position(const Unit& unit) {
  constexpr std::int64_t kTop = std::numeric_limits<std::int64_t>::max();
  if (unit.scope) {
    const ScopeRecord& record = unit.scope->record;
    return record.exited ? record.exited->step : kTop - record.opened.step;
  }
  const ReceiptRecord& record = unit.receipt->record;
  return record.order > 0 ? record.order : kTop - record.execution.started.step;
}

bool nothing_stands_in(const Scope& scope) {
  return std::ranges::all_of(scope.units, [](const Unit& unit) {
    if (unit.scope)
      return unit.scope->record.status != ScopeStatus::RollingBack && nothing_stands_in(*unit.scope);
    return unit.receipt->record.execution.outcome == Outcome::Failed ||
           fixed_status(*unit.receipt) == UnitStatus::AlreadyRecovered;
  });
}

void collect_effect_ids(const Scope& scope, std::unordered_set<std::string_view>& seen,
                        std::vector<std::string>& ids) {
  const std::vector<Unit> units = undo_order(scope);
  for (std::size_t index = units.size(); index-- > 0;) {
    const auto& [receipt, nested] = units[index];
    if (nested) {
      collect_effect_ids(*nested, seen, ids);
    } else if (seen.insert(receipt->record.effect_id).second) {
      ids.push_back(receipt->record.effect_id);
    }
  }
}

Availability availability_of(const Receipt& receipt) {
  const ReceiptRecord& record = receipt.record;
  if (record.execution.outcome == Outcome::Running) {
    return record.recoverable ? Availability::Unavailable : Availability::Irreversible;
  }
  const std::optional<UnitStatus> status = fixed_status(receipt);
  if (!status) return record.handler_missing ? Availability::HandlerUnavailable : Availability::Available;
  switch (*status) {
    case UnitStatus::AlreadyRecovered:
      return Availability::Recovered;
    case UnitStatus::Ambiguous:
      return Availability::Ambiguous;
    case UnitStatus::Irreversible:
      return Availability::Irreversible;
    case UnitStatus::Expired:
      return Availability::Expired;
    default:
      return Availability::Unavailable;
  }
}

}  // namespace

std::vector<Unit> undo_order(const Scope& scope) {
  std::vector<Unit> units = scope.units;
  std::erase_if(units, [](const Unit& unit) {
    return unit.receipt && unit.receipt->record.execution.outcome == Outcome::Failed;
  });
  std::ranges::sort(units, std::greater{}, stack_position);
  return units;
}

std::optional<UnitStatus> fixed_status(const Receipt& receipt) {
  const ReceiptRecord& record = receipt.record;
  const Outcome executed = record.execution.outcome;
  if (executed == Outcome::Unknown || executed == Outcome::Running) return UnitStatus::Ambiguous;
  if (!record.recoverable) return UnitStatus::Irreversible;
  if (executed == Outcome::Failed) return UnitStatus::Unavailable;
  if (!record.recoveries.empty()) {
    const Outcome recovered = record.recoveries.back().outcome;
    if (recovered == Outcome::Succeeded) return UnitStatus::AlreadyRecovered;
    if (recovered != Outcome::Failed && (!is_rearmed(receipt) || record.needs_person))
      return UnitStatus::Ambiguous;
  }
  if (!has_envelope(receipt)) return record.durable ? UnitStatus::Expired : UnitStatus::Unavailable;
  return std::nullopt;
}

bool is_rearmed(const Receipt& receipt) {
  const Attempt& latest = receipt.latest();
  return latest.number > 0 && latest.outcome == Outcome::Unknown && latest.rounds == 0;
}

bool has_envelope(const Receipt& receipt) {
  return receipt.payloads[Slot::Input] && receipt.payloads[Slot::Output];
}

bool is_undone(const Scope& scope) {
  return scope.record.status == ScopeStatus::Completed && nothing_stands_in(scope);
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

EffectReceipt snapshot(const Tree& tree, const Receipt& receipt) {
  const ReceiptRecord& record = receipt.record;
  const Attempt& execution = record.execution;
  return {.ref = tree.ref(receipt),
          .version = record.version,
          .scope = tree.ref(*receipt.scope),
          .outcome = execution.outcome,
          .recovery = availability_of(receipt),
          .resource = record.resource,
          .trace_id = record.trace_id,
          .started_at = execution.started.at,
          .completed_at = execution.ended ? std::optional{execution.ended->at} : std::nullopt,
          .error = execution.error};
}

std::string handler_key(std::string_view effect_id, std::int64_t version) {
  return fmt::format("{}@{}", effect_id, version);
}

}  // namespace ebb::ledger

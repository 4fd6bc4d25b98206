#include "ebb/effects.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "value/text.hpp"

namespace ebb {
namespace {

constexpr std::array<std::string_view, 6> kOutcomeNames{"running", "succeeded", "failed",
                                                        "unknown", "queued",    "dropped"};
constexpr std::array<std::string_view, 8> kAvailabilityNames{
    "available", "unavailable",         "irreversible", "ambiguous",
    "recovered", "handler_unavailable", "expired",      "conflict"};
constexpr std::array<std::string_view, 10> kUnitStatusNames{
    "recovered",   "already_recovered",   "failed",  "ambiguous", "irreversible",
    "unavailable", "handler_unavailable", "expired", "cancelled", "conflict"};
constexpr std::array<std::string_view, 5> kRollbackStatusNames{"completed", "partial", "not_possible",
                                                               "failed", "cancelled"};

template <class Enum, std::size_t Count>
Enum named(const std::array<std::string_view, Count>& names, const Value& name) {
  const auto found = std::ranges::find(names, name.as_string());
  if (found == names.end()) throw Error{"ERR_TYPE_MISMATCH", "no receipt has the state " + to_json(name)};
  return static_cast<Enum>(found - names.begin());
}

Value summary_value(const ErrorSummary& error) {
  return Map{{"code", error.code}, {"message", error.message}};
}
Value epoch_millis(LedgerTime time) { return time.time_since_epoch().count(); }
LedgerTime from_epoch_millis(const Value& millis) {
  return LedgerTime{std::chrono::milliseconds{millis.as_int()}};
}
std::string text_or_empty(const Value& value) {
  return value.is_null() ? "" : std::string{value.as_string()};
}

std::string rollback_message(const std::optional<RollbackResult>& result,
                             const std::exception_ptr& recovery_error) {
  std::string message = "the rollback could not be recorded, and is left to the worker";
  if (result) {
    message = fmt::format("the rollback of {} ended as {}", result->scope.id, to_string(result->status));
    const auto left = std::ranges::find_if(result->units, [](const UnitResult& unit) {
      return unit.status != UnitStatus::Recovered && unit.status != UnitStatus::AlreadyRecovered;
    });
    if (left != result->units.end()) {
      message += fmt::format(": {} is {}{}", fmt::join(left->effect_ids, ", "),
                             left->status == UnitStatus::Conflict ? "in " : "", to_string(left->status));
      if (left->error && !recovery_error) message += fmt::format(" ({})", left->error->message);
    }
  }
  if (recovery_error) message += fmt::format(" ({})", Error::from(recovery_error).message());
  if (result) message += fmt::format("; see `ebb effects show {}`", result->scope.id);
  return message;
}

}  // namespace

std::string_view to_string(Outcome outcome) { return kOutcomeNames.at(static_cast<std::size_t>(outcome)); }
std::string_view to_string(Availability availability) {
  return kAvailabilityNames.at(static_cast<std::size_t>(availability));
}
std::string_view to_string(UnitStatus status) {
  return kUnitStatusNames.at(static_cast<std::size_t>(status));
}
std::string_view to_string(RollbackStatus status) {
  return kRollbackStatusNames.at(static_cast<std::size_t>(status));
}
std::string_view to_string(Conflict conflict) { return conflict == Conflict::Force ? "force" : "fail"; }

Value to_value(const ScopeRef& ref) {
  return Map{{"kind", "effect.scope"}, {"id", ref.id}, {"runId", ref.run_id}};
}

Value to_value(const ReceiptRef& ref) {
  return Map{{"kind", "effect.receipt"}, {"id", ref.id}, {"effectId", ref.effect_id}};
}

Value to_value(const EffectResource& resource) {
  Map fields{{"type", resource.type}};
  if (!resource.id.empty()) fields.set("id", resource.id);
  if (!resource.name_space.empty()) fields.set("namespace", resource.name_space);
  if (!resource.attributes.empty()) fields.set("attributes", resource.attributes);
  return fields;
}

Value to_value(const EffectReceipt& receipt) {
  Map fields = to_value(receipt.ref).as_map();
  fields.set("schemaVersion", 1);
  fields.set("effectVersion", receipt.version);
  fields.set("boundaryId", receipt.scope.id);
  fields.set("runId", receipt.scope.run_id);
  fields.set("outcome", to_string(receipt.outcome));
  fields.set("recovery", to_string(receipt.recovery));
  fields.set("startedAt", epoch_millis(receipt.started_at));
  if (receipt.completed_at) fields.set("completedAt", epoch_millis(*receipt.completed_at));
  if (!receipt.resource.is_null()) fields.set("resource", receipt.resource);
  if (!receipt.trace_id.empty()) fields.set("traceId", receipt.trace_id);
  if (receipt.error) fields.set("error", summary_value(*receipt.error));
  return fields;
}

Value to_value(const UnitResult& result) {
  List effect_ids;
  for (const std::string& id : result.effect_ids) effect_ids.push_back(id);
  Map fields{{"unitId", result.unit_id}, {"effectIds", effect_ids}, {"status", to_string(result.status)}};
  if (!result.resource.is_null()) fields.set("resource", result.resource);
  if (result.error) fields.set("error", summary_value(*result.error));
  return fields;
}

Value to_value(const RollbackResult& result) {
  List units;
  for (const UnitResult& unit : result.units) units.push_back(to_value(unit));
  return Map{{"scope", to_value(result.scope)},
             {"status", to_string(result.status)},
             {"units", units},
             {"startedAt", epoch_millis(result.started_at)},
             {"completedAt", epoch_millis(result.completed_at)}};
}

void from_value(const Value& value, ScopeRef& ref) {
  if (value["kind"] != Value{"effect.scope"} || !value["id"].is_string() || !value["runId"].is_string()) {
    throw EffectError{
        "EFFECT_SCOPE_NOT_FOUND",
        "this is not a scope's ref: pass what `boundary.ref` gave, with its kind, id and runId"};
  }
  ref = {to_text(value["id"]), to_text(value["runId"])};
}

void from_value(const Value& value, ReceiptRef& ref) {
  if (value["kind"] == Value{"effect.scope"}) {
    throw EffectError{"EFFECT_SCOPE_NOT_FOUND",
                      "this is a scope's ref, not a receipt's: roll the scope back instead"};
  }
  if (value["kind"] != Value{"effect.receipt"} || !value["id"].is_string() ||
      !value["effectId"].is_string()) {
    throw EffectError{
        "EFFECT_RECEIPT_NOT_FOUND",
        "this is not a receipt's ref: pass what the action gave, with its kind, id and effectId"};
  }
  ref = {to_text(value["id"]), to_text(value["effectId"])};
}

void from_value(const Value& value, EffectReceipt& receipt) {
  receipt = {.version = value["effectVersion"].as_int(),
             .scope = {text_or_empty(value["boundaryId"]), text_or_empty(value["runId"])},
             .outcome = named<Outcome>(kOutcomeNames, value["outcome"]),
             .recovery = named<Availability>(kAvailabilityNames, value["recovery"]),
             .resource = value["resource"],
             .trace_id = text_or_empty(value["traceId"]),
             .started_at = from_epoch_millis(value["startedAt"])};
  from_value(value, receipt.ref);
  if (!value["completedAt"].is_null()) receipt.completed_at = from_epoch_millis(value["completedAt"]);
  if (const Value& error = value["error"]; !error.is_null()) {
    receipt.error = {text_or_empty(error["code"]), text_or_empty(error["message"])};
  }
}

std::string EffectError::docs_url() const { return "errors.md#" + to_lower_ascii(code()); }

OutcomeUnknownError::OutcomeUnknownError(std::string message, Value details, std::exception_ptr cause)
    : EffectError{"EFFECT_OUTCOME_AMBIGUOUS",
                  std::move(message),
                  {.data = std::move(details), .cause = std::move(cause), .in_doubt = true}} {}

RollbackError::RollbackError(std::optional<RollbackResult> result, std::exception_ptr recovery_error,
                             std::exception_ptr cause)
    : EffectError{"EFFECT_ROLLBACK_PARTIAL",
                  rollback_message(result, recovery_error),
                  {.data = result ? ebb::to_value(*result) : Value{}, .cause = std::move(cause)}},
      result_{std::move(result)},
      recovery_error_{std::move(recovery_error)} {}

}  // namespace ebb

#include "ledger/rules/attention.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "ledger/rules/plan.hpp"
#include "ledger/tree/storable.hpp"

namespace ebb::ledger {
namespace {

std::string with_error(std::string text, const Attempt& attempt) {
  if (attempt.error) text += fmt::format(" ({}: {})", attempt.error->code, attempt.error->message);
  return text;
}

/// True if the change was made by a passive scope that never reached its end.
bool was_interrupted(const Scope* scope) {
  for (; scope && !scope->is_automatic(); scope = scope->parent) {
    if (scope->record.interrupted) return true;
  }
  return false;
}

Trouble unknown_trouble(const Receipt& receipt) {
  const ReceiptRecord& record = receipt.record;
  const bool of_execution = record.execution.outcome == Outcome::Unknown;
  const std::string what =
      fmt::format("it is unknown whether {} {}", record.effect_id, of_execution ? "happened" : "was undone");
  std::string reason = with_error(what, of_execution ? record.execution : receipt.latest());
  if (record.needs_person) reason += "; a person must reconcile it";
  return {kUnknownOutcome, !record.needs_person, std::move(reason)};
}

Trouble standing_trouble(const Receipt& receipt, std::optional<UnitStatus> status) {
  const ReceiptRecord& record = receipt.record;
  const auto because = [&](std::string_view why) {
    return fmt::format("{} is not undone: {}", record.effect_id, why);
  };
  if (status == UnitStatus::Irreversible) return {kUnfinishedRollback, false, because("it is irreversible")};
  if (status == UnitStatus::Expired)
    return {kUnfinishedRollback, false, because("its payloads have expired")};
  if (status) return {kUnfinishedRollback, false, because("its payloads could not be stored")};
  if (record.recoveries.empty()) return {kUnfinishedRollback, true, because("its undo has not run yet")};
  if (is_rearmed(receipt))
    return {kUnfinishedRollback, true, because("a late send may have landed after its undo")};
  const char* why = record.needs_person ? "its undo was refused" : "its undo failed";
  return {kUnfinishedRollback, !record.needs_person, with_error(because(why), receipt.latest())};
}

std::optional<Trouble> trouble_with_handler(const Receipt& receipt) {
  const ReceiptRecord& record = receipt.record;
  if (record.execution.outcome == Outcome::Failed || receipt.latest().outcome == Outcome::Running)
    return std::nullopt;
  const std::optional<UnitStatus> status = fixed_status(receipt);
  if (status == UnitStatus::AlreadyRecovered) return std::nullopt;
  if (status == UnitStatus::Ambiguous) return unknown_trouble(receipt);
  if (record.rearmed > 0 || receipt.scope->is_rolled_back()) return standing_trouble(receipt, status);
  if (was_interrupted(receipt.scope)) {
    return Trouble{
        kOwnerLost, false,
        fmt::format("the process was lost after {}, in a scope that does not undo itself", record.effect_id)};
  }
  return std::nullopt;
}

Millis backoff_after(std::int64_t visits) {
  return std::min(kFirstBackoff * (1 << std::clamp<std::int64_t>(visits, 0, 5)), kLongestBackoff);
}

}  // namespace

std::optional<Trouble> trouble_of(const Receipt& receipt) {
  if (receipt.record.dismissed) return std::nullopt;
  std::optional<Trouble> trouble = trouble_with_handler(receipt);
  if (trouble && trouble->for_worker && receipt.record.handler_missing) {
    trouble->attention |= kHandlerUnavailable;
    trouble->reason = fmt::format("handler_unavailable: deploy version {} of {} again",
                                  receipt.record.version, receipt.record.effect_id);
  }
  return trouble;
}

Summary summary_of(const Tree& tree, Time now) {
  const ScopeRecord& root = tree.root().record;
  const Time next_visit = now + backoff_after(root.visits);
  Summary summary{.status = root.status};
  std::set<std::string> needs;
  std::size_t troubles = 0;
  for (const Receipt& receipt : tree.receipts()) {
    std::optional<Trouble> trouble = trouble_of(receipt);
    if (!trouble) continue;
    // The reason given is the first, unless a later one is about a missing handler.
    const bool explains_more = (trouble->attention & ~summary.attention & kHandlerUnavailable) != 0;
    if (troubles++ == 0 || explains_more) summary.reason = std::move(trouble->reason);
    summary.attention |= trouble->attention;
    if (!trouble->for_worker) continue;
    needs.insert(handler_key(receipt.record.effect_id, receipt.record.version));
    summary.due_at = std::min(summary.due_at.value_or(next_visit), receipt.waits_until.value_or(next_visit));
  }
  if (troubles > 1) summary.reason += fmt::format("; and {} more", troubles - 1);

  const auto is_unfinished = [](const Scope& scope) {
    return scope.record.status == ScopeStatus::RollingBack;
  };
  if (std::ranges::any_of(tree.scopes(), is_unfinished)) {
    summary.attention |= kUnfinishedRollback;
    summary.due_at = summary.due_at.value_or(next_visit);
    if (troubles == 0) summary.reason = "its rollback has not ended";
  }
  if (!summary.reason.empty()) summary.reason = storable_text(summary.reason);
  summary.needs.assign(needs.begin(), needs.end());
  return summary;
}

}  // namespace ebb::ledger

#include "ledger/takeover.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "ledger/core.hpp"
#include "ledger/plan.hpp"

namespace ebb::ledger {
namespace {

void doubt_running_send(Custody& custody, Receipt& receipt) {
  if (!receipt.doubt_if_running()) return;
  Attempt& attempt = receipt.latest();
  attempt.ended = custody.moment();
  attempt.doubted_at = custody.core().lease().latest_now();
  if (receipt.record.order == 0) receipt.record.order = attempt.ended->step;
  custody.tree().touch(receipt);
}

void abandon(Scope& scope) {
  if (scope.record.status != ScopeStatus::Open) return;
  scope.record.status = scope.is_automatic() ? ScopeStatus::RollingBack : ScopeStatus::Closed;
  scope.record.interrupted = scope.record.kind == ScopeKind::Passive;
}

/// A failure settles only the very round that it ended: a later send by someone else may have landed.
void apply_late_failure(Attempt& stored, const Attempt& late) {
  const bool same_round =
      stored.owner == late.owner && stored.rounds == late.rounds && stored.started.step == late.started.step;
  if (!same_round || stored.outcome != Outcome::Unknown) return;
  stored.outcome = Outcome::Failed;
  stored.error = late.error;
}

void apply_late_execution(Custody& custody, Receipt& receipt, const Attempt& late, const Value& payloads) {
  Attempt& execution = receipt.record.execution;
  if (late.doubted_at) execution.doubted_at = std::max(execution.doubted_at, late.doubted_at);
  if (execution.outcome != Outcome::Succeeded) {
    execution.outcome = late.outcome;
    execution.error = late.error;
    if (payloads.is_list() && !payloads.as_list().empty())
      custody.tree().keep(receipt, Slot::Output, payloads.as_list()[0]);
  }

  const bool undo_may_have_landed = std::ranges::any_of(
      receipt.record.recoveries, [](const Attempt& recovery) { return recovery.outcome != Outcome::Failed; });
  if (!undo_may_have_landed || is_rearmed(receipt)) return;
  Attempt& rearmed = receipt.add_recovery(custody.moment());
  rearmed.outcome = Outcome::Unknown;
  rearmed.error = {"EFFECT_OUTCOME_AMBIGUOUS", "a late send may have landed after its undo"};
  receipt.record.rearmed = rearmed.number;
}

void apply_late_recovery(Receipt& receipt, const Attempt& late) {
  Attempt& latest = receipt.latest();
  if (late.number < receipt.record.rearmed || latest.number == 0 || latest.outcome == Outcome::Succeeded)
    return;
  latest.outcome = late.outcome;
  latest.error = late.error;
  latest.doubted_at = std::max(latest.doubted_at, late.doubted_at);
}

void apply_news(Custody& custody, const LateOutcome& late, const Value& payloads) {
  Receipt* receipt = custody.tree().find(late.receipt).receipt;
  if (!receipt) return;  // its intent was never stored, so it was never sent
  if (late.attempt.outcome == Outcome::Failed) {
    if (Attempt* stored = receipt->attempt(late.attempt.number)) apply_late_failure(*stored, late.attempt);
  } else if (late.attempt.number == 0) {
    apply_late_execution(custody, *receipt, late.attempt, payloads);
  } else {
    apply_late_recovery(*receipt, late.attempt);
  }
  const std::string reason = fmt::format("{} reports on its {}", late.attempt.owner,
                                         late.attempt.number == 0 ? "execution" : "recovery");
  receipt->record.audit.push_back(custody.audit_line("late_news", to_string(late.attempt.outcome), reason));
  receipt->reconsider();
  custody.tree().touch(*receipt);
}

void read_news(Custody& custody, const std::vector<News>& news) {
  Scope& root = custody.tree().root();
  if (std::ssize(news) <= root.record.news_read) return;
  std::set<std::int64_t> seen;
  for (std::size_t index = 0; index < news.size(); ++index) {
    LateOutcome late;
    try {
      late = decode_late_outcome(news[index].record);
    } catch (const Error& error) {
      throw Error{kStoreCorrupt,
                  fmt::format("the news of scope {} cannot be read: {}", custody.id(), error.message())};
    }
    const bool is_first_copy = seen.insert(late.id).second;
    if (is_first_copy && std::cmp_greater_equal(index, root.record.news_read))
      apply_news(custody, late, news[index].payloads);
  }
  root.record.news_read = std::ssize(news);
  root.record.visits = 0;
  custody.tree().touch(root);
}

}  // namespace

void take_over(Custody& custody, const std::vector<News>& news) {
  Tree& tree = custody.tree();
  // Innermost first, the order in which they would have ended.
  for (auto receipt = tree.receipts().rbegin(); receipt != tree.receipts().rend(); ++receipt) {
    doubt_running_send(custody, *receipt);
    if (receipt->record.durable) continue;
    if (auto payloads = custody.core().unstored().recall(tree.id_of(receipt->record.name)))
      receipt->payloads = *payloads;
  }
  if (tree.root().record.kind != ScopeKind::Run)
    abandon_open_scopes(custody, "owner_lost", "its process was lost");
  read_news(custody, news);
}

void foresee_takeover(Tree& tree) {
  tree.doubt_running_sends();
  if (tree.root().record.kind == ScopeKind::Run) return;
  for (Scope& scope : tree.scopes()) abandon(scope);
}

void abandon_open_scopes(Custody& custody, std::string_view action, std::string_view reason) {
  Tree& tree = custody.tree();
  for (auto scope = tree.scopes().rbegin(); scope != tree.scopes().rend(); ++scope) {
    ScopeRecord& record = scope->record;
    if (record.exited) continue;
    record.exited = custody.moment();
    record.audit.push_back(custody.audit_line(std::string{action}, "", reason));
    abandon(*scope);
    tree.touch(*scope);
  }
}

}  // namespace ebb::ledger

#include "ledger/owner/takeover.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "ledger/owner/core.hpp"
#include "ledger/rules/plan.hpp"

namespace ebb::ledger {
namespace {

void doubt_running_send(OwnedTree& owned, Receipt& receipt) {
  if (!receipt.doubt_if_running()) return;
  Attempt& attempt = receipt.latest();
  attempt.ended = owned.moment();
  attempt.doubted_at = owned.core().lease().latest_now();
  if (receipt.record.order == 0) receipt.record.order = attempt.ended->step;
  owned.tree().touch(receipt);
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

void apply_late_execution(OwnedTree& owned, Receipt& receipt, const Attempt& late, const Value& payloads) {
  Attempt& execution = receipt.record.execution;
  if (late.doubted_at) execution.doubted_at = std::max(execution.doubted_at, late.doubted_at);
  if (execution.outcome != Outcome::Succeeded) {
    execution.outcome = late.outcome;
    execution.error = late.error;
    if (payloads.is_list() && !payloads.as_list().empty())
      owned.tree().keep(receipt, Slot::Output, payloads.as_list()[0]);
  }

  const bool undo_may_have_landed = std::ranges::any_of(
      receipt.record.recoveries, [](const Attempt& recovery) { return recovery.outcome != Outcome::Failed; });
  if (!undo_may_have_landed || is_rearmed(receipt)) return;
  Attempt& rearmed = receipt.add_recovery(owned.moment());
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

void apply_news(OwnedTree& owned, const LateOutcome& late, const Value& payloads) {
  Receipt* receipt = owned.tree().find(late.receipt).receipt;
  if (!receipt) return;  // its intent was never stored, so it was never sent
  if (late.attempt.outcome == Outcome::Failed) {
    if (Attempt* stored = receipt->attempt(late.attempt.number)) apply_late_failure(*stored, late.attempt);
  } else if (late.attempt.number == 0) {
    apply_late_execution(owned, *receipt, late.attempt, payloads);
  } else {
    apply_late_recovery(*receipt, late.attempt);
  }
  const std::string reason = fmt::format("{} reports on its {}", late.attempt.owner,
                                         late.attempt.number == 0 ? "execution" : "recovery");
  receipt->record.audit.push_back(owned.audit_line("late_news", to_string(late.attempt.outcome), reason));
  receipt->reconsider();
  owned.tree().touch(*receipt);
}

void read_news(OwnedTree& owned, const std::vector<News>& news) {
  Scope& root = owned.tree().root();
  if (std::ssize(news) <= root.record.news_read) return;
  std::set<std::int64_t> seen;
  for (std::size_t index = 0; index < news.size(); ++index) {
    LateOutcome late;
    try {
      late = decode_late_outcome(news[index].record);
    } catch (const Error& error) {
      throw Error{kStoreCorrupt,
                  fmt::format("the news of scope {} cannot be read: {}", owned.id(), error.message())};
    }
    const bool is_first_copy = seen.insert(late.id).second;
    if (is_first_copy && std::cmp_greater_equal(index, root.record.news_read))
      apply_news(owned, late, news[index].payloads);
  }
  root.record.news_read = std::ssize(news);
  root.record.visits = 0;
  owned.tree().touch(root);
}

}  // namespace

void take_over(OwnedTree& owned, const std::vector<News>& news) {
  Tree& tree = owned.tree();
  // Innermost first, the order in which they would have ended.
  for (auto receipt = tree.receipts().rbegin(); receipt != tree.receipts().rend(); ++receipt) {
    doubt_running_send(owned, *receipt);
    if (receipt->record.durable) continue;
    if (auto payloads = owned.core().unstored().recall(tree.id_of(receipt->record.name)))
      receipt->payloads = *payloads;
  }
  if (tree.root().record.kind != ScopeKind::Run)
    abandon_open_scopes(owned, "owner_lost", "its process was lost");
  read_news(owned, news);
}

void foresee_takeover(Tree& tree) {
  tree.doubt_running_sends();
  if (tree.root().record.kind == ScopeKind::Run) return;
  for (Scope& scope : tree.scopes()) abandon(scope);
}

void abandon_open_scopes(OwnedTree& owned, std::string_view action, std::string_view reason) {
  Tree& tree = owned.tree();
  for (auto scope = tree.scopes().rbegin(); scope != tree.scopes().rend(); ++scope) {
    ScopeRecord& record = scope->record;
    if (record.exited) continue;
    record.exited = owned.moment();
    record.audit.push_back(owned.audit_line(std::string{action}, "", reason));
    abandon(*scope);
    tree.touch(*scope);
  }
}

}  // namespace ebb::ledger

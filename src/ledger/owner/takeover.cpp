#include "ledger/owner/takeover.hpp"

#include <ranges>
#include <set>

#include <fmt/format.h>

#include "ledger/owner/core.hpp"
#include "ledger/rules/transitions.hpp"
#include "ledger/tree/ids.hpp"

namespace ebb::ledger {
namespace {

const event::Abandoned kOwnerIsLost{"owner_lost", "its process was lost"};

bool outlives_its_owners(const Tree& tree) { return tree.root().identity().kind == ScopeKind::Run; }

/// An undo that is finished has nothing left to wait for, or to be listed by, so its conflict is recorded.
void note_late_undo(OwnedTree& owned, Receipt& receipt) {
  const Tree& tree = owned.tree();
  const Receipt* earlier = tree.order() ? tree.order()->overtaken_by(receipt) : nullptr;
  if (!earlier || receipt.state() != ReceiptState::Undone) return;
  owned.record(receipt, event::ConflictFound{fmt::format(
                            "a late send of its undo may have landed after the undo of the earlier {} ({})",
                            earlier->identity().effect_id, tree.id_of(earlier->identity().name))});
}

void apply_news(OwnedTree& owned, const LateOutcome& late, const Value& payloads) {
  Tree& tree = owned.tree();
  Receipt* receipt = tree.find(late.receipt).receipt;
  if (!receipt) return;  // its intent was never stored, so it was never sent
  const bool brings_output = payloads.is_list() && !payloads.as_list().empty();
  if (brings_output && receipt->progress().execution.outcome != Outcome::Succeeded)
    tree.keep(*receipt, Slot::Output, payloads.as_list()[0]);
  const bool lacks_its_output = late.attempt.number == 0 && late.attempt.outcome == Outcome::Succeeded &&
                                receipt->payloads()[Slot::Input] && !receipt->payloads()[Slot::Output];
  if (lacks_its_output) owned.record(*receipt, event::PayloadNotStored{});

  const bool superseded = outlives_its_owners(tree) && tree.find(successor_name(late.receipt)).receipt;
  owned.record(*receipt, event::LateNews{late.attempt, superseded});
  if (late.attempt.number > 0 && late.attempt.outcome != Outcome::Failed) note_late_undo(owned, *receipt);
}

void read_news(OwnedTree& owned, const std::vector<News>& news) {
  Scope& root = owned.tree().root();
  const std::int64_t read_before = root.progress().news_read;
  if (std::ssize(news) <= read_before) return;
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
    if (is_first_copy && std::cmp_greater_equal(index, read_before))
      apply_news(owned, late, news[index].payloads);
  }
  owned.record(root, event::NewsRead{std::ssize(news)});
}

}  // namespace

void take_over(OwnedTree& owned, const std::vector<News>& news) {
  Tree& tree = owned.tree();
  // Innermost first, the order in which they would have ended.
  const std::vector<Receipt*> unsettled = tree.unsettled();
  for (Receipt* each : unsettled | std::views::reverse) {
    Receipt& receipt = *each;
    if (is_sending(receipt.state())) owned.record(receipt, event::OwnerLost{});
    if (receipt.progress().durable) continue;
    if (const auto payloads = owned.core().unstored().recall(tree.id_of(receipt.identity().name)))
      tree.restore(receipt, *payloads);
  }
  if (!outlives_its_owners(tree)) abandon_open_scopes(owned, kOwnerIsLost);
  read_news(owned, news);
  owned.replace_lost_owner();
}

void foresee_lost_sends(Tree& tree) {
  for (Receipt& receipt : tree.receipts() | std::views::reverse) {
    const Time last_known = receipt.progress().latest().started.at;
    if (is_sending(receipt.state()))
      tree.apply(receipt, event::OwnerLost{}, {{last_known, tree.next_step()}, last_known});
  }
}

void foresee_lost_scopes(Tree& tree) {
  if (outlives_its_owners(tree)) return;
  for (Scope& scope : tree.scopes()) {
    if (!scope.progress().exited) tree.apply(scope, kOwnerIsLost, {{.step = tree.next_step()}});
  }
}

void abandon_open_scopes(OwnedTree& owned, const event::Abandoned& why) {
  for (Scope& scope : owned.tree().scopes() | std::views::reverse) {
    if (!scope.progress().exited) owned.record(scope, why);
  }
}

}  // namespace ebb::ledger

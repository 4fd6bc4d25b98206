#include "ledger/calls/standing.hpp"

#include <algorithm>
#include <map>

#include "ledger/calls/retry.hpp"
#include "ledger/tree/ids.hpp"

namespace ebb::ledger {
namespace {

constexpr const char* kClaimAction = "claim";

/// An asker inside the boundary is rolled back together with the change.
bool may_roll_back_without(const Receipt& receipt, const Scope* asker) {
  for (const Scope* around = &receipt.scope(); around; around = around->parent()) {
    if (around->identity().is_automatic() && around->status() == ScopeStatus::Open)
      return !asker || !asker->is_within(*around);
  }
  return false;
}

/// Once its boundary is kept it is as good as made, since the worker or a person sees to it.
Standing standing_of_queued(const Receipt& receipt, const Scope* asker) {
  if (receipt.scope().is_rolled_back())
    return receipt.progress().is_unsent() ? Standing::Undone : Standing::WrittenOff;
  return may_roll_back_without(receipt, asker) ? Standing::Provisional : Standing::Stands;
}

Standing standing_of(const Receipt& receipt, const Scope* asker) {
  using enum Standing;
  if (receipt.progress().queued) return standing_of_queued(receipt, asker);
  if (receipt.state() == ReceiptState::Failed) return NeverMade;
  if (receipt.state() == ReceiptState::Undone) return Undone;
  if (receipt.state() == ReceiptState::Unneeded) return WrittenOff;

  const Facts facts = own_facts(receipt);
  const bool is_dismissed = facts.progress.left_to == LeftTo::Nobody;
  const Standing unsettled = facts.rolled_back || !facts.progress.undos.empty() ? BeingUndone : Unknown;
  switch (due_next(facts).next) {
    case Next::Nothing:
    case Next::Interrupted:
    case Next::MadeTwice:
      return facts.identity.recoverable && may_roll_back_without(receipt, asker) ? Provisional : Stands;
    case Next::Irreversible:
    case Next::Expired:
    case Next::NotStored:
      return is_dismissed ? WrittenOff : Stands;
    case Next::AwaitSend:
      return unsettled;
    case Next::Settle:
    case Next::Reconcile:
      return is_dismissed ? WrittenOff : unsettled;
    case Next::AwaitBoundary:
    case Next::SendQueued:
    case Next::SendRefused:
    case Next::Undo:
    case Next::AwaitLaterUnit:
    case Next::UndoRefused:
    case Next::Conflict:
      break;
  }
  return is_dismissed ? WrittenOff : BeingUndone;
}

bool fell_with_its_scope(const Receipt& receipt) {
  for (const Scope* around = &receipt.scope(); around; around = around->parent()) {
    const ScopeProgress& scope = around->progress();
    if (scope.rollback_started && (!scope.exited || scope.rollback_started->step < scope.exited->step))
      return true;
  }
  return false;
}

struct Question {
  std::string receipt_name;
  Fate* answer;
};

void answer_from(const Tree& tree, const std::vector<Question>& questions, const Position* asker) {
  for (const auto& [name, answer] : questions) {
    if (const Receipt* receipt = tree.find(name).receipt)
      *answer = {standing_of(*receipt, asker ? asker->scope : nullptr), fell_with_its_scope(*receipt)};
  }
}

void answer(Core& core, const std::string& tree_id, const std::vector<Question>& questions,
            const Position* asker) {
  if (Hold hold = core.hold_if_live(tree_id)) {
    Lock lock = hold->lock();
    answer_from(hold->tree(), questions, asker);
    lock.unlock();
    hold.release();
    return;
  }
  // Of any namespace, since applications may share their results.
  const std::optional<StoredTree> stored = core.store().load(tree_id);
  if (!stored) return;
  Tree tree{tree_id};
  tree.read(*stored);
  const bool has_unread_news = std::ssize(stored->news) > tree.root().progress().news_read;
  if (!has_unread_news) return answer_from(tree, questions, asker);
  for (const Question& question : questions) question.answer->standing = Standing::Unknown;
}

bool is_claim(const AuditLine& line) { return line.action == kClaimAction; }

bool is_claimed_by(const Receipt& receipt, std::string_view holder) {
  return std::ranges::any_of(receipt.progress().audit,
                             [&](const AuditLine& line) { return is_claim(line) && line.reason == holder; });
}

/// Such a change is no part of what a retried body comes to.
bool is_in_a_replaced_scope(const Tree& tree, const Receipt& receipt) {
  for (const Scope* around = &receipt.scope(); around; around = around->parent()) {
    if (is_replaced_by_retry(tree, *around)) return true;
  }
  return false;
}

}  // namespace

std::vector<Fate> fates_of(Core& core, const std::vector<std::string>& receipt_ids, const Position* asker) {
  std::vector<Fate> fates(receipt_ids.size());
  std::map<std::string, std::vector<Question>> by_tree;
  for (std::size_t index = 0; index < receipt_ids.size(); ++index) {
    const ParsedId id = parse_id(receipt_ids[index]);
    if (!id.tree.empty()) by_tree[id.tree].push_back({id.name, &fates[index]});
  }
  for (const auto& [tree_id, questions] : by_tree) answer(core, tree_id, questions, asker);
  return fates;
}

bool is_rolled_back(const Position& position) {
  const Lock lock = position.owned->lock();
  return position.scope->is_rolled_back();
}

void record_claim(const Position& position, std::string_view receipt_id, std::string_view holder) {
  OwnedTree& owned = *position.owned;
  const ParsedId id = parse_id(receipt_id);
  const Lock lock = owned.lock();
  Receipt* receipt = id.tree == owned.id() ? owned.tree().find(id.name).receipt : nullptr;
  if (receipt && !is_claimed_by(*receipt, holder))
    owned.record(*receipt, event::Audited{kClaimAction, std::string{holder}});
}

std::vector<ClaimedReceipt> receipts_claimed_by(const Position& position, std::string_view holder) {
  const Lock lock = position.owned->lock();
  const Tree& tree = position.owned->tree();
  std::vector<ClaimedReceipt> claimed;
  for (const Receipt& receipt : tree.receipts()) {
    if (!is_claimed_by(receipt, holder) || is_in_a_replaced_scope(tree, receipt)) continue;
    const auto innermost = std::ranges::find_if(receipt.progress().audit, is_claim);
    claimed.push_back({tree.ref(receipt).id, innermost->reason != holder});
  }
  return claimed;
}

}  // namespace ebb::ledger

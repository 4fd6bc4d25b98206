#include "ledger/calls/conflicts.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "ledger/owner/core.hpp"
#include "ledger/tree/storable.hpp"

namespace ebb::ledger {
namespace {

constexpr std::size_t kHeadsAtATime = 500;
/// How exactly a process knows the store's time.
constexpr Millis kTooCloseToTell{2};

Time prepared_at(const Receipt& receipt) {
  if (const std::optional<Queueing>& queued = receipt.progress().queued; queued && queued->tried)
    return queued->tried->at;
  return receipt.identity().captured.value_or(receipt.progress().execution.started).at;
}

/// Without a person. That its tree is due says too little: two trees may each be due only to look at the
/// other.
bool may_yet_be_undone(const Head& head, const Tree& tree, const Receipt& receipt) {
  if (!head.owner.empty() || (head.summary.attention & kLateNews) != 0) return true;
  const Receipt* first = &receipt;
  while (tree.due(*first).next == Next::AwaitLaterUnit) first = tree.order()->held_back_by(*first);
  const Due due = tree.due(*first);
  return due.from == LeftTo::Worker || due.next == Next::AwaitSend || own_facts(*first).undecided;
}

/// The search for one receipt's conflict. It reads the store, and takes nothing.
class ConflictSearch {
 public:
  ConflictSearch(Core& core, std::string tree, const Receipt& receipt)
      : core_{core},
        tree_{std::move(tree)},
        began_{receipt.progress().execution.started.at},
        prepared_{prepared_at(receipt)},
        machine_time_{receipt.identity().machine_time},
        forced_{receipt.progress().forced} {}

  std::optional<event::ConflictFound> on(const ResourceName& resource) const {
    ListQuery query{.name_space = core_.options().name_space,
                    .resource = resource_key(resource.type, resource.id),
                    .limit = kHeadsAtATime};
    for (;;) {
      const std::vector<Head> heads = core_.store().list(query);
      for (const Head& head : heads) {
        if (auto conflict = may_be_later(head) ? in(head, resource) : std::nullopt) return conflict;
      }
      if (heads.size() < query.limit) return std::nullopt;
      query.after = heads.back().id;
    }
  }

 private:
  /// A tree at rest has done nothing since its head was last written.
  bool may_be_later(const Head& head) const {
    return head.id != tree_ && (head.updated_at >= began_ - kClockTolerance || !head.owner.empty() ||
                                head.summary.attention != 0);
  }

  std::optional<event::ConflictFound> in(const Head& head, const ResourceName& resource) const {
    const std::optional<StoredTree> stored = core_.load(head.id);
    if (!stored) return std::nullopt;
    Tree other{head.id};
    other.read(*stored);
    for (const Receipt& receipt : other.receipts()) {
      if (!stands_since(head, receipt) ||
          std::ranges::count(resource_names(receipt.identity().resource), resource) == 0)
        continue;
      return event::ConflictFound{
          storable_text(fmt::format("{} ({}) has since changed {}:{}", receipt.identity().effect_id,
                                    other.ref(receipt).id, resource.type, resource.id)),
          may_yet_be_undone(stored->head, other, receipt)};
    }
    return std::nullopt;
  }

  bool stands_since(const Head& head, const Receipt& receipt) const {
    const ReceiptState state = receipt.state();
    if (state == ReceiptState::Queued || state == ReceiptState::Failed || state == ReceiptState::Undone)
      return false;
    const Attempt& execution = receipt.progress().execution;
    if (forced_) return execution.started.at - *forced_ > kTooCloseToTell;
    const Millis gap = prepared_at(receipt) - prepared_;
    const bool is_later =
        std::chrono::abs(gap) > kTooCloseToTell
            ? gap > Millis::zero()
            : std::tie(receipt.identity().machine_time, head.id) > std::tie(machine_time_, tree_);
    if (is_later) return true;
    // Of two that overlapped, either may have landed last. But if both are to be undone, one must go first.
    const bool overlapped = !execution.ended || execution.ended->at > began_;
    return overlapped && !receipt.scope().is_rolled_back();
  }

  Core& core_;
  std::string tree_;
  Time began_;
  Time prepared_;
  std::int64_t machine_time_;
  std::optional<Time> forced_;
};

}  // namespace

bool is_clear_of_conflicts(OwnedTree& owned, Lock& lock, Receipt& receipt, const Definition& definition) {
  if (!definition.lists_conflicts || receipt.progress().queued) return true;
  const ConflictSearch search{owned.core(), owned.id(), receipt};
  std::optional<event::ConflictFound> conflict;
  try {
    const Unlocked unlocked{lock};
    for (const ResourceName& resource : resource_names(receipt.identity().resource)) {
      if (!conflict && !resource.id.empty()) conflict = search.on(resource);
    }
  } catch (const Error& error) {
    conflict = {storable_text("other scopes' changes cannot be read: " + error.message()), true};
  }
  if (conflict) owned.record(receipt, *conflict);
  return !conflict;
}

}  // namespace ebb::ledger

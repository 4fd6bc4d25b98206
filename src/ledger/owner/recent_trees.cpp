#include "ledger/owner/recent_trees.hpp"

#include <algorithm>

namespace ebb::ledger {
namespace {

/// A smaller tree is read in less time than its claim takes to commit.
constexpr std::size_t kFewestUnitsKept = 32;
constexpr std::size_t kMostTreesKept = 64;
constexpr std::size_t kMostBytesKept = std::size_t{64} << 20;

bool is_worth_keeping(const Tree& tree) {
  const Scope& root = tree.root();
  return root.identity().kind == ScopeKind::Run && root.status() == ScopeStatus::Open &&
         tree.is_all_storable() && tree.receipts().size() + tree.scopes().size() >= kFewestUnitsKept &&
         tree.bytes() <= kMostBytesKept;
}

}  // namespace

void RecentTrees::keep(OwnedTree& released) {
  if (!is_worth_keeping(released.tree())) return;
  std::list<Kept> dropped;  // freed without the lock
  const std::lock_guard lock{mutex_};
  move_out(released.id(), dropped);
  oldest_first_.push_back({released.shared_from_this(), released.tree().bytes()});
  bytes_ += oldest_first_.back().bytes;
  while (oldest_first_.size() > kMostTreesKept || bytes_ > kMostBytesKept)
    move_out(oldest_first_.front().owned->id(), dropped);
}

std::optional<Tree> RecentTrees::take(const std::string& id) {
  std::list<Kept> taken;
  {
    const std::lock_guard lock{mutex_};
    move_out(id, taken);
  }
  // A position that outlives its run's entry must not reach the scopes of the next.
  if (taken.empty() || taken.front().owned.use_count() > 1) return std::nullopt;
  OwnedTree& owned = *taken.front().owned;
  const Lock lock = owned.lock();
  if (!owned.is_released_whole()) return std::nullopt;
  return std::move(owned.tree());
}

void RecentTrees::move_out(const std::string& id, std::list<Kept>& to) {
  const auto found =
      std::ranges::find_if(oldest_first_, [&](const Kept& kept) { return kept.owned->id() == id; });
  if (found == oldest_first_.end()) return;
  bytes_ -= found->bytes;
  to.splice(to.end(), oldest_first_, found);
}

}  // namespace ebb::ledger

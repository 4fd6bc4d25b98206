// The trees of long durable runs that this process has lately released, so that a wake need read only what
// has been written since. They are copies: the store alone says who owns a tree and what it holds.
#pragma once

#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "ledger/owner/owned_tree.hpp"

namespace ebb::ledger {

/// Any thread may use it.
class RecentTrees {
 public:
  /// For a tree whose release is durable, with its lock held. Does nothing unless it is worth keeping.
  void keep(OwnedTree& released);
  /// Absent also while anything else still refers to the tree.
  std::optional<Tree> take(const std::string& id);

 private:
  struct Kept {
    std::shared_ptr<OwnedTree> owned;
    std::size_t bytes;
  };
  /// Needs the lock.
  void move_out(const std::string& id, std::list<Kept>& to);

  std::mutex mutex_;
  std::list<Kept> oldest_first_;
  std::size_t bytes_ = 0;
};

}  // namespace ebb::ledger

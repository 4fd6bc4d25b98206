// A tree while this process owns it: its lock, and the way of its changes to the store.
//
// Nothing is sent before save() has returned for its intent. If a write fails or is fenced, the tree is
// *lost*: nothing more is sent or written for it. What its calls came to is then posted as news, and the tree
// is given up to whichever worker claims it, this process's included.
#pragma once

#include <exception>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "io/sync.hpp"
#include "ledger/owner/lease.hpp"
#include "ledger/tree/tree.hpp"

namespace ebb::ledger {

class Core;

using Lock = std::unique_lock<std::mutex>;

/// Releases a lock until the end of the block.
class [[nodiscard]] Unlocked {
 public:
  explicit Unlocked(Lock& lock) : lock_{lock} { lock_.unlock(); }
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;
  ~Unlocked() { lock_.lock(); }

 private:
  Lock& lock_;
};

/// Unless a method says otherwise, its caller holds lock(). One that is given the lock may release it to
/// wait.
class OwnedTree : public std::enable_shared_from_this<OwnedTree> {
 public:
  /// It starts with one hold, and admits others once it is created or adopted.
  OwnedTree(Core& core, std::shared_ptr<Owner> owner, std::string id);

  // These four need no lock.
  Core& core() const { return core_; }
  const Owner& owner() const { return *owner_; }
  const std::string& id() const { return tree_.id(); }
  Lock lock() { return Lock{mutex_}; }

  Tree& tree() { return tree_; }
  Moment moment();
  AuditLine audit_line(std::string action, std::string_view outcome, std::string_view reason);

  template <class Ready>
  void wait(Lock& lock, Ready ready) {
    changed_.wait(lock, ready);
  }
  void notify() { changed_.notify_all(); }

  /// Starts a tree that is stored with its first write.
  void create(Origin origin);
  const Origin& origin() const { return origin_; }
  /// Continues a stored tree. Throws kStoreCorrupt.
  void adopt(const StoredTree& stored);

  /// Returns once every change so far is durable. Throws the loss.
  void save(Lock& lock);
  /// The changes so far ride the next write, or go by themselves within 10 ms.
  void save_soon();
  /// The same for the end of a send, which becomes news if the tree is lost first.
  void save_outcome_soon(Receipt& receipt, std::int64_t attempt);
  /// Without the lock. Throws the loss unless this process may still send for the tree.
  void check_lease();

  /// Lists the tree for attention while it is still held, and has the worker look at it.
  void flag(Attention attention, std::string_view reason);
  /// Replaces such flags with what the records say now.
  void reassess();
  const Summary& summary() const { return summary_; }
  bool is_due() const;
  /// Keeps two workers of this process from tending it at once.
  bool tended = false;

  /// Why the tree was lost, or null. It is in doubt unless the store refused a write for certain.
  const std::exception_ptr& loss() const { return loss_; }
  void throw_if_lost() const;
  /// False if the store has nothing of this tree, for certain.
  bool may_be_stored() const { return stored_ || unanswered_.has_value(); }
  /// `summary` is what the tree will be given up with.
  void lose(std::exception_ptr why, std::optional<Summary> summary = {});

  /// False if the tree is lost, or on its way in or out.
  bool try_hold();
  /// Saves; the last hold also releases the tree in the same write. Throws the loss.
  void release_hold(Lock& lock);

  // A write in two halves, so that one call to the store can carry those of many trees.

  bool is_writing() const { return writing_; }
  bool is_saved(std::int64_t revision) const { return saved_ >= revision || loss_; }
  Write begin_write(bool release = false);
  void end_write(WriteResult result);
  void fail_write(Write write, const Error& error);

  /// For a lost tree: learns the fate of its last write, posts its news, and gives it up once nothing holds
  /// it. True when all that is done; false if it must be tried again.
  bool wind_up(Lock& lock);

 private:
  struct Ending {
    Receipt* receipt;
    std::int64_t attempt;
    std::int64_t revision;
    std::int64_t news_id = 0;
  };

  void write_now(Lock& lock, bool release);
  void forget_saved_endings();
  void post_endings(Lock& lock);
  std::exception_ptr fenced_error() const;

  Core& core_;
  std::shared_ptr<Owner> owner_;
  std::mutex mutex_;
  io::ConditionVariable changed_;
  Tree tree_;
  Origin origin_;
  Summary summary_;
  std::optional<Summary> written_summary_;

  int holds_ = 1;
  bool ready_ = false;
  bool stored_ = false;
  bool writing_ = false;
  bool queued_ = false;
  std::int64_t saved_ = 0;      // the tree's revision that is durable
  std::int64_t in_flight_ = 0;  // and the one in the latest write
  std::vector<Ending> endings_;

  std::exception_ptr loss_;
  std::optional<Write> unanswered_;
};

/// Keeps a tree in owned. Used without the lock.
class [[nodiscard]] Hold {
 public:
  Hold() = default;
  explicit Hold(std::shared_ptr<OwnedTree> owned) : owned_{std::move(owned)} {}
  Hold(Hold&&) noexcept = default;
  Hold& operator=(Hold&& other) noexcept {
    std::swap(owned_, other.owned_);
    return *this;
  }
  /// Releases. A failure is left to the worker.
  ~Hold();

  explicit operator bool() const { return owned_ != nullptr; }
  OwnedTree& operator*() const { return *owned_; }
  OwnedTree* operator->() const { return owned_.get(); }
  /// Returns once every change so far is durable. Throws the loss.
  void release();

 private:
  std::shared_ptr<OwnedTree> owned_;
};

}  // namespace ebb::ledger

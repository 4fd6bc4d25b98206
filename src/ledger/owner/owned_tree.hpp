// A tree while this process owns it: its lock, and the way of its changes to the store.
//
// Nothing is sent before its intent is durable. If a write fails or is fenced, the tree is *lost*: its sends
// are cancelled, and nothing more is written for it. What its calls came to is then posted as news, and the
// tree is handed over to whichever worker claims it, this process's included.
#pragma once

#include <atomic>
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

  // These need no lock.
  Core& core() const { return core_; }
  Owner& owner() const { return *owner_; }
  const std::string& id() const { return id_; }
  Lock lock() { return Lock{mutex_}; }
  /// Cancelled when the tree is lost.
  const CancellationToken& on_loss() const { return on_loss_.token(); }
  /// What check_lease() last found, as far as that can be told without waiting.
  bool may_send() const;
  /// Without the lock. Throws the loss unless this process may still send for the tree.
  void check_lease();

  Tree& tree() { return tree_; }
  Moment moment();

  template <class Ready>
  bool wait(Lock& lock, Ready ready, io::Deadline deadline = io::kNoDeadline) {
    return changed_.wait_until(lock, deadline, ready);
  }
  void notify() { changed_.notify_all(); }

  /// Starts a tree that is stored with its first write.
  void create(Origin origin, bool strict_order);
  const Origin& origin() const { return origin_; }
  /// Continues a stored tree. Given an `earlier` copy, `stored` is what continues that. Throws kStoreCorrupt.
  void adopt(const StoredTree& stored, std::optional<Tree> earlier);

  // An event rides the next write, or goes by itself within 10 ms.
  void record(Scope& scope, const ScopeEvent& event);
  void record(Receipt& receipt, const ReceiptEvent& event);
  /// The end of a send, just recorded, becomes news if the tree is lost before that write. `witness` is
  /// kept until either is durable.
  void report_if_lost(const Receipt& receipt, std::shared_ptr<void> witness);
  /// Returns once the event is durable. Throws the loss.
  void record_intent(Lock& lock, Receipt& receipt, const ReceiptEvent& event);
  /// Returns once every change so far is durable. Throws the loss.
  void save(Lock& lock);

  /// Lists the tree for attention while it is still held, and has the worker look at it.
  void list_for_attention(Attention attention, std::string_view reason);
  /// Replaces such a listing with what the records say now.
  void reassess();
  /// Lists it for what its lost owner left, instead of for that loss: a reader would take this owner's sends
  /// for lost too.
  void replace_lost_owner();
  const Summary& summary() const { return summary_; }
  bool is_due() const;
  /// Keeps two workers of this process from visiting it at once.
  bool has_visitor = false;

  /// How often a durable run has entered it.
  int run_entries = 0;
  /// How many of its receipts are durable.
  std::int64_t saved_receipts() const { return saved_receipts_; }

  /// Why the tree was lost, or null. It is in doubt unless the store refused a write for certain.
  const std::exception_ptr& loss() const { return loss_; }
  void throw_if_lost() const;
  /// False if the store has nothing of this tree, for certain.
  bool may_be_stored() const { return log_ == Log::Stored || unanswered_.has_value(); }
  /// `summary` is what the tree will be given up with.
  void lose(std::exception_ptr why, std::optional<Summary> summary = {});

  /// It has been released, and the store has every change.
  bool is_released_whole() const { return state_ == State::Releasing && saved_ >= revision(); }

  /// False if the tree is lost, or on its way in or out.
  bool try_hold();
  /// Saves; the last hold also releases the tree in the same write. Throws the loss.
  void release_hold(Lock& lock);

  // A write in two halves, so that one call to the store can carry those of many trees.

  bool is_writing() const { return writing_; }
  bool is_saved(std::int64_t revision) const { return saved_ >= revision || state_ == State::Lost; }
  /// Only release_hold() releases: a write that slips in while it waits its turn must leave that to it.
  Write begin_write(bool releases = false);
  void end_write(WriteResult result);
  void fail_write(Write write, const Error& error);

  /// For a lost tree: learns the fate of its last write, posts its news, and gives it up once nothing holds
  /// it. True when all that is done; false if it must be tried again.
  bool hand_over(Lock& lock);

 private:
  /// Claiming -> Owned -> Releasing, and from any of them to Lost. A new tree skips the first.
  enum class State : std::uint8_t { Claiming, Owned, Releasing, Lost };
  enum class Log : std::uint8_t { Unwritten, Stored };

  struct UnsavedOutcome {
    const Receipt* receipt;
    std::int64_t attempt;
    std::int64_t revision;
    std::shared_ptr<void> witness;
    std::int64_t news_id = 0;
  };

  Stamp stamp();
  std::int64_t revision() const { return tree_.revision() + summary_changes_; }
  void save_soon();
  void write_now(Lock& lock, bool releases = false);
  void note_saved();
  void repeat_unanswered_write(Lock& lock);
  void post_unsaved_outcomes(Lock& lock);
  std::exception_ptr fenced_error() const;

  Core& core_;
  std::shared_ptr<Owner> owner_;
  std::string id_;
  std::mutex mutex_;
  io::ConditionVariable changed_;
  Tree tree_;
  Origin origin_;
  Summary summary_;
  std::optional<Summary> written_summary_;
  std::int64_t summary_changes_ = 0;

  std::atomic<State> state_ = State::Claiming;
  Log log_ = Log::Stored;
  int holds_ = 1;

  bool writing_ = false;
  // Revisions: the one that is durable, the one in the latest write, and the one last queued for a write.
  std::int64_t saved_ = 0;
  std::int64_t in_flight_ = 0;
  std::int64_t queued_ = 0;
  std::int64_t saved_receipts_ = 0;
  std::int64_t receipts_in_flight_ = 0;
  std::vector<UnsavedOutcome> unsaved_outcomes_;

  std::exception_ptr loss_;
  CancellationSource on_loss_;
  std::optional<Write> unanswered_;
};

/// Keeps a tree in this process's hands. Used without the lock.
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

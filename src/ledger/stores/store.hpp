// The port that every store of the ledger implements.
//
// The unit of ownership is a tree: an outermost scope with every scope and receipt inside it. A store keeps
// one head for each tree and a log of entries that it does not interpret. The invariant is that only the
// owner named in the head extends the log, one entry at a time, and that an entry is durable before write()
// returns. All the rules of receipts and rollbacks are in the core, so they are the same on every store.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ebb/value.hpp"
#include "ledger/stores/head.hpp"

namespace ebb::ledger {

/// The store cannot be reached or written. The message names the store, without its password. The error is
/// in doubt if the operation may have been applied all the same.
inline constexpr const char* kStoreUnavailable = "EFFECT_STORE_UNAVAILABLE";
/// A stored row cannot be read.
inline constexpr const char* kStoreCorrupt = "EFFECT_STORE_CORRUPT";

/// How deeply the values given to a store may nest. They never hold an Object.
inline constexpr int kMaxStoredDepth = 160;

/// A stored time that is further ahead of the store's clock than this shows that the clock has stepped back.
inline constexpr Millis kClockTolerance{2000};

struct Entry {
  /// From 1 in each tree. Compaction leaves gaps.
  std::int64_t sequence = 0;
  /// Replacements of scope and receipt records; see records.hpp. Any bytes.
  std::string records{};
  /// Inputs, captures and outputs, or null. Retention sets it to null.
  Value payloads{};
};

/// One atomic step of a tree. An owner has at most one write in flight for each tree.
struct Write {
  std::string tree;
  std::string owner;
  /// Random. It tells a repeat of this write from another with the same sequence.
  std::int64_t id = 0;
  Entry entry{};
  /// Present exactly when the sequence is 1: the write creates the head, owned by `owner`.
  std::optional<Origin> origin{};
  /// Replaces the head's. Present with `origin`, with `release`, and otherwise only if it changed.
  std::optional<Summary> summary{};
  /// Resources that this tree had not named before. Ignore one that is stored already.
  std::vector<ResourceKey> resources{};
  /// Leaves the tree without an owner.
  bool release = false;
  /// With a summary: how much news it accounts for. If the store holds more, it adds what post_news() does.
  std::int64_t news_read = 0;
  /// Deletes the tree's earlier entries whose payloads are null: this one repeats all of their records.
  bool compact = false;
};

enum class WriteResult {
  /// Durable, now or by an earlier try: the entry with this sequence has this id. Tested before the fence.
  Done,
  /// Nothing changed, because the head names another owner or none, another write has the sequence, or, for a
  /// write that creates a tree, its owner has been removed.
  Fenced
};

/// What a fenced owner's call in flight came to. Retention sets `payloads` to null.
struct News {
  std::string record{};
  Value payloads{};
};

/// One consistent reading of a tree.
struct StoredTree {
  Head head;
  /// By sequence.
  std::vector<Entry> entries{};
  /// In order of arrival.
  std::vector<News> news{};
};

enum class ClaimResult { Claimed, Busy, Missing };

struct DueQuery {
  std::string name_space;
  /// Only trees whose `needs` are all among these.
  std::vector<std::string> handlers{};
  std::size_t limit = 16;
  std::string queue{};
  /// The most recently due first, instead of the longest due.
  bool latest_first = false;
};

struct ListQuery {
  /// Absent: every namespace.
  std::optional<std::string> name_space{};
  /// Only heads whose attention is not zero, kOwnerLost included.
  bool attention = false;
  std::optional<ScopeStatus> status{};
  /// An empty type stands for any.
  std::optional<ResourceKey> resource{};
  /// Ids sort by age, byte by byte. The default order is newest first.
  bool oldest_first = false;
  /// The last id of the page before.
  std::string after{};
  std::size_t limit = 100;

  /// Tests all that a head shows: not the resource, and not the page.
  bool admits(const Head& head) const {
    return (!name_space || head.origin.name_space == *name_space) &&
           (!attention || head.summary.attention != 0) && (!status || head.summary.status == *status);
  }
  /// For a query that has a resource.
  bool asks_for(const ResourceKey& named) const {
    return named.id == resource->id && (resource->type.empty() || named.type == resource->type);
  }
};

/// What an owner does for its namespace.
struct Service {
  std::string name_space;
  /// The identities of the journals whose runs it executes.
  std::vector<std::string> journals{};
  bool runs_worker = false;
};

struct Pruned {
  std::size_t trees = 0;
  /// True if more trees qualified than the limit allowed.
  bool truncated = false;
};

/// A tree that is past the ledger's history.
struct OldTree {
  std::string id;
  /// The trees whose ids sort below this may have changed something before it did.
  std::string earlier_below{};
};

/// The tree that a scope's key stands for.
struct KeyBinding {
  std::string tree;
  /// A digest of what a repeat must be given too.
  std::string inputs{};
  /// Counted from the tree's `updated_at`.
  Millis lifetime{};
};

/// Any number of threads and fibers may call a store at once. A call blocks only its caller, ignores
/// cancellation, ends in bounded time, and fails with kStoreUnavailable or kStoreCorrupt. Each is safe to
/// repeat.
///
/// An owner is *lapsed* when its lease has run out, or its process is known to be dead. It is *removed* by
/// leave(), or by another owner's claim() or claim_due() once it has lapsed. Removal excludes a concurrent
/// renew(). The trees of a removed owner have no owner, are due at once in the ordinary queue, need nothing,
/// and have kOwnerLost.
///
/// If the clock steps back, a lease that was granted in what is now the future is counted from now instead,
/// by claim() and by claim_due() of the ordinary queue. The latter also makes each unowned tree due now whose
/// `due_since` is in the future; it keeps its queue and its needs.
class Store {
 public:
  virtual ~Store() = default;

  /// What messages call it: a path, or a URL without its password.
  virtual std::string name() const = 0;

  /// Random, and fixed when the ledger is made or reaches format 2. Empty before that, and in memory.
  virtual std::string identity() = 0;

  /// Adds an owner, and returns the store's time.
  virtual Time join(const std::string& owner, Millis lease) = 0;
  /// Extends the lease from now, even if it has lapsed, and returns the store's time. Empty once removed.
  virtual std::optional<Time> renew(const std::string& owner, Millis lease) = 0;
  virtual void leave(const std::string& owner) = 0;
  /// Replaces what an owner has said that it does. Does nothing once it is removed.
  virtual void serve(const std::string& owner, const Service& service) = 0;
  /// The journals of the namespace's owners that have not lapsed.
  virtual std::set<std::string> served_journals(const std::string& name_space) = 0;
  /// How many owners that have not lapsed run a worker, in one namespace or in any. Format 1 does not say
  /// what its owners do, so there all of them count.
  virtual std::size_t workers(const std::optional<std::string>& name_space) = 0;

  /// Applies writes to different trees, and returns a result for each. Concurrent calls share commits.
  virtual std::vector<WriteResult> write(std::span<const Write> writes) = 0;
  /// Appends news, whoever owns the tree. The tree becomes due at once in the ordinary queue, needs nothing
  /// and gains kLateNews. Does nothing if there is no such tree. The core ignores a repeat, so the store may
  /// keep both.
  virtual void post_news(const std::string& tree, const News& news) = 0;

  /// Takes a tree that has no owner, a lapsed one, or this one. Busy also if `owner` has been removed.
  virtual ClaimResult claim(const std::string& owner, const std::string& tree) = 0;
  /// Removes the other owners that have lapsed, then takes the queue's trees that have no owner and are due,
  /// and returns their ids. Takes nothing if `owner` has been removed. Commits nothing when idle.
  virtual std::vector<std::string> claim_due(const std::string& owner, const DueQuery& query) = 0;
  /// The queues, other than the ordinary one, in which an unowned tree is due, in the order of their bytes.
  /// Its cost grows with the number of queues, not of trees. Commits nothing.
  virtual std::vector<std::string> due_queues(const std::string& name_space) = 0;
  /// The ids of the trees that an owner holds: how it learns the fate of an unanswered claim_due().
  virtual std::vector<std::string> owned_by(const std::string& owner) = 0;
  /// Releases a tree without an entry, if `owner` holds it. Replaces all of its summary but the status and
  /// the journal. A tree with kLateNews keeps what post_news() did to it, unless `summary` says that it
  /// cannot be read.
  virtual void give_up(const std::string& owner, const std::string& tree, const Summary& summary) = 0;

  // In what these return, a head whose owner has lapsed has kOwnerLost.
  std::optional<StoredTree> load(const std::string& tree) { return load_from(tree, 0); }
  /// Without the entries before `sequence`, and at no cost for them.
  virtual std::optional<StoredTree> load_from(const std::string& tree, std::int64_t sequence) = 0;
  virtual std::vector<Head> list(const ListQuery& query) = 0;

  // A key is a digest here.
  virtual std::optional<KeyBinding> find_key(const std::string& key) = 0;
  /// Binds it, unless it is bound to a tree other than `replaced` and the binding's. False if it is.
  virtual bool bind_key(const std::string& key, const KeyBinding& binding, const std::string& replaced) = 0;

  // A tree is *at rest* if it is Closed or Completed, has no owner, wants no attention and is not due.
  // These two pass over a tree until the lifetime of its key has ended, and then delete that key with it.

  /// Drops the payloads of up to `limit` trees that are at rest, were last written before `before` and are
  /// not pruned yet; and marks them pruned.
  virtual Pruned prune(const std::string& name_space, Time before, std::size_t limit) = 0;
  /// Deletes those of the trees that are at rest and were last written before `before`, and returns their ids
  /// in order.
  ///
  /// One is only pruned if the undo of an earlier tree may need it to find a conflict. That is a tree of the
  /// namespace which names one of its resources that has an id, is not among those, and is not both at rest
  /// and pruned.
  virtual std::vector<std::string> forget(const std::string& name_space, Time before,
                                          std::span<const OldTree> trees) = 0;
};

}  // namespace ebb::ledger

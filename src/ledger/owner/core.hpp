// One process's ledger: its store, its lease, its definitions, and the trees that it owns.
// The C++ API and the Effect module are both thin layers over it. Any thread or fiber may call it.
//
// An owned tree's lock is taken before the core's, never after.
#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "ebb/log.hpp"
#include "ledger/environment.hpp"
#include "ledger/owner/definitions.hpp"
#include "ledger/owner/lease.hpp"
#include "ledger/owner/owned_tree.hpp"
#include "ledger/owner/pacer.hpp"
#include "ledger/owner/recent_trees.hpp"
#include "ledger/owner/unstored.hpp"
#include "ledger/stores/store.hpp"

namespace ebb::ledger {

class Upkeep;

struct Options {
  std::string name_space = "local";
  Millis lease = std::chrono::seconds{10};
  std::optional<Millis> retention = std::chrono::days{30};
  std::size_t capacity = 16'384;
  /// How long a finished tree is kept at all. Absent: for ever.
  std::optional<Millis> history{};
  /// For an operator: refs of other namespaces resolve too.
  bool all_namespaces = false;
  /// Whether threads renew and watch the lease, flush settlements and hand lost trees over. If not, the
  /// program must.
  bool background = true;
  /// Once cancelled, every rollback stops after the unit in hand.
  CancellationToken shutdown{};
  std::shared_ptr<Environment> environment = system_environment();
  Logger log = Logger::global();
};

struct NewScope {
  ScopeKind kind;
  /// What its author calls it.
  std::string_view label{};
  bool strict_order = false;
  /// Null if it has none.
  const ScopeKey* key = nullptr;
  /// Where a manifest has it. That keeps apart the keys of libraries and templates that use one label.
  std::string_view path{};
};

class Core {
 public:
  /// How long a call waits for a tree that another process holds.
  static constexpr Millis kPatience{5000};

  /// Touches the store only when there is work. Throws EFFECT_INVALID.
  Core(std::shared_ptr<Store> store, Options options);
  Core(const Core&) = delete;
  Core& operator=(const Core&) = delete;
  /// Hands over what it can, and leaves the store. No call may be under way.
  ~Core();

  const Options& options() const { return options_; }
  Store& store() const { return *store_; }
  Environment& environment() const { return *options_.environment; }
  const Logger& log() const { return options_.log; }
  Lease& lease() { return lease_; }
  Definitions& definitions() { return definitions_; }
  Pacer& pacer() { return pacer_; }
  Unstored& unstored() { return unstored_; }
  /// The store's time. Valid once there is an owner.
  Time now() const { return lease_.store_time().earliest; }
  Time latest_now() const { return lease_.store_time().latest; }

  /// The option, or longer if keep_history_for() has asked for that.
  std::optional<Millis> history() const;
  /// For a caller that may ask about receipts for that long after their trees have ended.
  void keep_history_for(Millis length);

  // Given `only`, these two act as that owner or throw ERR_DURABLE_CLAIM_LOST.

  /// A new tree, with a new id unless given one. Throws EFFECT_OVERLOADED.
  Hold begin(const NewScope& scope, std::string id = {}, const std::shared_ptr<Owner>& only = nullptr);
  /// An existing tree, taken from the store unless this process holds it. Empty if there is none.
  /// Throws EFFECT_SCOPE_BUSY if another process keeps it for longer than `patience`.
  Hold hold(const std::string& id, Millis patience = kPatience, const std::shared_ptr<Owner>& only = nullptr);

  /// The same for a tree of any namespace, which may then only be listed.
  Hold hold_in_any_namespace(const std::string& id);
  /// The same for a tree that claim_due() returned. Empty if it has gone elsewhere since.
  Hold hold_claimed(const std::string& id);
  /// Empty unless this process holds the tree now.
  Hold hold_if_live(const std::string& id);
  /// Reads a tree of a namespace that this ledger may see, without taking it.
  std::optional<StoredTree> load(const std::string& id);

  /// Sleeps. False as soon as the token is cancelled, or the ledger is shutting down.
  bool pause(Millis length, const CancellationToken& cancellation);

  /// Renews the lease if a quarter of it has passed.
  void renew_lease();
  /// False if a renewal is overdue, or a write has failed since the last one. It does not wait.
  bool takes_writes() const;
  /// Writes, in one batch, the changes that have waited at least `age` for a write to ride. False if none
  /// remain.
  bool flush_settlements(Millis age = {});
  /// Hands lost trees over to the worker, if the store allows it by now. False if none remain.
  bool hand_over_lost_trees();

  /// For a process that is about to end with calls under way: saves what they have come to, and leaves the
  /// store. Nothing is flushed or handed over in the background afterwards. Throws if the store fails.
  void leave();

  /// The trees that this process holds and that are due for the worker.
  std::vector<std::string> due_in_hand() const;
  bool has_in_hand(const std::string& id) const;

  // For OwnedTree.

  /// Repeats writes that got no answer for as long as a lease lasts. Throws an error in doubt if that is not
  /// enough.
  std::vector<WriteResult> commit(std::span<const Write> writes);
  void queue_for_saving(std::weak_ptr<OwnedTree> owned, std::int64_t revision);
  void queue_for_handing_over(std::shared_ptr<OwnedTree> owned);
  RecentTrees& recent_trees() { return recent_trees_; }
  void watch(const std::string& id);
  void forget(const OwnedTree& owned);

 private:
  struct Unsaved {
    std::weak_ptr<OwnedTree> owned;
    std::int64_t revision;
    Millis since;
  };
  struct Taken {
    Hold hold{};
    bool busy = false;
  };

  enum class Taking : std::uint8_t { Claimed, Claim, ClaimInAnyNamespace };

  std::shared_ptr<Owner> owner_or(const std::shared_ptr<Owner>& only);
  Taken try_take(const std::string& id, Taking how, std::shared_ptr<Owner> owner);
  Hold take_patiently(const std::string& id, Taking how, Millis patience, const std::shared_ptr<Owner>& only);
  Taken fetch(const std::shared_ptr<OwnedTree>& owned, Taking how);
  bool may_see(const Head& head) const;
  std::vector<Unsaved> take_unsaved(Millis age);

  std::shared_ptr<Store> store_;
  Options options_;
  Lease lease_;
  Definitions definitions_;
  Pacer pacer_;
  Unstored unstored_;
  RecentTrees recent_trees_;
  std::atomic<Millis> write_failed_{Millis::min()};  // an uptime

  mutable std::mutex mutex_;
  std::unordered_map<std::string, std::shared_ptr<OwnedTree>> trees_;
  std::set<std::string> watched_;
  std::deque<Unsaved> unsaved_;
  std::vector<std::shared_ptr<OwnedTree>> lost_;
  bool flusher_awake_ = false;
  std::optional<Millis> history_ = options_.history;

  std::unique_ptr<Upkeep> upkeep_;
};

}  // namespace ebb::ledger

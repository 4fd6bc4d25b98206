// The ledger's side of a durable run: a passive scope that outlives suspensions and owners.
//
// Inside it, every action and boundary has a name that derives from the run, the step's path and the attempt.
// A replay that reaches one again gets its stored outcome. The worker settles the run's unknown outcomes and
// finishes rollbacks that have begun, but leaves its open boundaries alone until finish().
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ledger/calls/position.hpp"
#include "ledger/calls/retry.hpp"
#include "ledger/owner/core.hpp"

namespace ebb::ledger {

struct RunIdentity {
  /// Unique among the runs of one workflow.
  std::string id;
  std::string workflow;
  /// From the run's own record. It orders listings, and tells apart runs that reuse an id.
  Time created_at;
};

/// A run while this process executes it, from its start or resumption to its suspension or end.
class DurableRun {
 public:
  /// Known without entering the run. It resolves from the run's first save() on.
  static ScopeRef ref(const Core& core, const RunIdentity& identity);

  /// Takes the run's tree, waiting out a dead owner's lease, or begins it. Throws EFFECT_SCOPE_BUSY,
  /// or ERR_DURABLE_CLAIM_LOST if the owner is fenced.
  DurableRun(Core& core, const RunIdentity& identity, RunHooks hooks);
  /// Suspends, if neither suspend() nor finish() was called.
  ~DurableRun();

  /// The context of the run's body. If `context` has no trace, it goes on with the one in which the run
  /// began.
  InvokeContext enter(const InvokeContext& context) const;
  /// The context of one attempt at a journaled step, at any depth. Outside a run it changes nothing.
  static InvokeContext at_step(const InvokeContext& context, std::string_view path, int attempt);

  /// How many durable receipts the tree has, less those whose first call is under way. The journal stores it
  /// with each write, and gives it back below as `journaled`. It may be asked after the run has left.
  std::int64_t receipts() const;

  // Ask these three before the body runs.

  /// The reason of an operator whose rollback has cancelled the run. Its journal may not know of that yet.
  std::optional<std::string> cancellation() const;
  /// On entry an execution had no outcome, or there were more receipts than `journaled`.
  bool had_action_in_hand(std::int64_t journaled) const { return !in_hand(journaled).empty(); }
  /// The `id@version` of such a receipt that has no definition here.
  std::optional<std::string> missing_handler(std::int64_t journaled) const;

  /// Takes the tree off the attention list as held or missing. It costs nothing if it is neither.
  void go_on();

  // These return once all that the run has done is durable, and throw if its tree was lost.

  /// Call it before each journal entry. It costs nothing if no action or boundary ran since the last.
  void save();
  void suspend();
  /// Lists the tree as held, and suspends. It undoes nothing.
  void hold(std::string_view reason);
  /// For a run that completed, failed or was cancelled. Boundaries that it left open pass to the worker.
  void finish();

 private:
  void leave(bool finished);
  std::vector<const Receipt*> in_hand(std::int64_t journaled) const;

  Hold hold_;
  std::shared_ptr<Position> position_;
};

/// The tree may be of any namespace, or absent.
bool has_receipts(Core& core, const std::string& tree);

// For a run that is not entered. They do nothing unless the ledger has such a tree, and throw
// EFFECT_SCOPE_BUSY if another process keeps it.
void list_held_run(Core& core, const std::string& tree, std::string_view reason);
void unlist_held_run(Core& core, const std::string& tree);

// These need the tree's lock.

/// Writes nothing if the tree is listed so already.
void set_run_listing(OwnedTree& owned, RunListing listing, std::string_view reason = {});
/// Leaves word for DurableRun::cancellation(), once.
void record_cancellation(OwnedTree& owned, std::string_view reason);
/// Closes the run's scope, leaves its open boundaries to the worker, and ends its listing.
void end_run(OwnedTree& owned);

}  // namespace ebb::ledger

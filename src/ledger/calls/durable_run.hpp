// The ledger's side of a durable run: a passive scope that outlives suspensions and owners.
//
// Inside it, every action and boundary has a name that derives from the run, the step's path and the attempt.
// A replay that reaches one again gets its stored outcome. The worker settles the run's unknown outcomes and
// finishes rollbacks that have begun, but leaves its open boundaries alone until finish().
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "ledger/calls/position.hpp"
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

  /// Takes the run's tree, waiting out a dead owner's lease, or begins it. Whatever `is_suspension` accepts
  /// passes through boundaries and undoes nothing: it should also accept a shutdown's interruption. Throws
  /// EFFECT_SCOPE_BUSY.
  DurableRun(Core& core, const RunIdentity& identity, IsSuspension is_suspension);
  /// Suspends, if neither suspend() nor finish() was called.
  ~DurableRun();

  /// The context of the run's body. If `context` has no trace, it goes on with the one in which the run
  /// began.
  InvokeContext enter(const InvokeContext& context) const;
  /// The context of one attempt at a journaled step, at any depth. Outside a run it changes nothing.
  static InvokeContext at_step(const InvokeContext& context, std::string_view path, int attempt);

  // These three return once all that the run has done is durable, and throw if its tree was lost.

  /// Call it before each journal entry. It costs nothing if no action or boundary ran since the last.
  void save();
  void suspend();
  /// For a run that completed, failed or was cancelled. Boundaries that it left open pass to the worker.
  void finish();

 private:
  void leave(bool finished);

  Hold hold_;
  std::shared_ptr<Position> position_;
};

}  // namespace ebb::ledger

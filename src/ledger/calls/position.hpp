// Where a call stands in the ledger. It is the opaque `boundary` of an InvokeContext.
#pragma once

#include <exception>
#include <functional>
#include <map>
#include <memory>
#include <string>

#include "ebb/context.hpp"
#include "ledger/owner/owned_tree.hpp"

namespace ebb::ledger {

/// Tells the exception that parks a durable run from a failure.
using IsSuspension = std::function<bool(const std::exception_ptr&)>;

/// What the ledger needs from whoever executes a durable run. They are called without the tree's lock, but
/// for `is_suspension`.
struct RunHooks {
  /// Who claimed the run in its journal. The tree is taken only as this owner.
  std::shared_ptr<Owner> owner{};
  /// The journal's identity, which is stored with the tree.
  std::string journal{};
  /// What it accepts passes through boundaries and undoes nothing. It should also accept a shutdown's
  /// interruption.
  IsSuspension is_suspension{};
  /// Throws if the journal's claim is lost. It is called with the tree in hand, before an ended run's scope
  /// is opened again.
  std::function<void()> confirm_claim = [] {};
  /// Durably forgets the journal's entries inside the current context's step, whose boundary starts again.
  std::function<void()> forget_steps_here = [] {};
  /// Called if the ledger has no tree of the run. If it throws, none is begun.
  std::function<void()> before_new_tree = [] {};
};

struct Position {
  std::shared_ptr<OwnedTree> owned;
  Scope* scope = nullptr;
  /// Inside an executor, for which its scope waits.
  bool inside_action = false;

  // Inside a durable run, names derive from `key`, and from how often a label has occurred under it.
  std::shared_ptr<const RunHooks> run{};
  std::string key{};
  std::map<std::string, int, std::less<>> occurrences{};

  /// Set where `scope` has no say in which actions it admits: the nearest scope around it that has.
  const Scope* governor = nullptr;

  /// Null outside any boundary.
  static Position* of(const InvokeContext& context) {
    return static_cast<Position*>(context.boundary().get());
  }
  /// A position in the same tree and run.
  std::shared_ptr<Position> nested(Scope& inner, std::string inner_key, bool in_action) const;

  /// The scope that decides whether an irreversible action may run here.
  const Scope& governing_scope() const { return governor ? *governor : *scope; }

  // These need the tree's lock.

  /// The name of the next scope ('s') or receipt ('r') that starts here.
  std::string next_name(char prefix, std::string_view label);
  /// Throws EFFECT_SCOPE_TERMINAL unless the scope and all its ancestors are open, or the tree's loss.
  void require_open(std::string_view what) const;
};

/// Records that a scope's body has ended. Unless its rollback has begun, it closes. Needs the lock.
void close_scope(OwnedTree& owned, Scope& scope);

/// Counts as work under way in a scope until the end of the block. Made and destroyed under the lock.
class [[nodiscard]] Pending {
 public:
  Pending(OwnedTree& owned, Scope& scope) : owned_{owned}, scope_{scope} { ++scope_.pending; }
  Pending(const Pending&) = delete;
  Pending& operator=(const Pending&) = delete;
  ~Pending() {
    if (--scope_.pending == 0) owned_.notify();
  }

 private:
  OwnedTree& owned_;
  Scope& scope_;
};

/// Adds a new span of the trace in which a tree began. Only the trace's id is stored, so it has no parent.
InvokeContext in_trace_of(const InvokeContext& context, const Origin& origin);

}  // namespace ebb::ledger

#include "ledger/worker/visit.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "ebb/context.hpp"
#include "ledger/calls/position.hpp"
#include "ledger/calls/rollback.hpp"
#include "ledger/calls/settle.hpp"
#include "ledger/owner/core.hpp"
#include "ledger/rules/attention.hpp"
#include "ledger/rules/plan.hpp"

namespace ebb::ledger {
namespace {

bool awaits_worker(const Receipt& receipt) {
  const std::optional<Trouble> trouble = trouble_of(receipt);
  return trouble && trouble->for_worker;
}

bool has_undoing_left(const Scope& scope) {
  return scope.record.status == ScopeStatus::RollingBack ||
         std::ranges::any_of(scope.units, [](const Unit& unit) {
           return unit.scope ? has_undoing_left(*unit.scope)
                             : !fixed_status(*unit.receipt) && awaits_worker(*unit.receipt);
         });
}

class Visit {
 public:
  Visit(OwnedTree& owned, Lock& lock, const CancellationToken& stopping)
      : owned_{owned}, tree_{owned.tree()}, lock_{lock}, stopping_{stopping} {}

  void run() {
    if (!has_every_handler()) return;
    settle_unknown_outcomes();
    undo_within(tree_.root());
    ++tree_.root().record.visits;
  }

 private:
  bool is_stopped() const {
    return stopping_.is_cancelled() || owned_.core().options().shutdown.is_cancelled();
  }

  bool has_every_handler() {
    bool has_all = true;
    for (Receipt& receipt : tree_.receipts()) {
      if (!awaits_worker(receipt)) continue;
      const bool missing = !owned_.core().definitions().find(receipt);
      if (std::exchange(receipt.record.handler_missing, missing) != missing) tree_.touch(receipt);
      has_all = has_all && !missing;
    }
    // A handler of the right version that has lost its `recover` passes the store's filter, so back off.
    if (!has_all) ++tree_.root().record.visits;
    return has_all;
  }

  void settle_unknown_outcomes() {
    for (Receipt& receipt : tree_.receipts()) {
      if (is_stopped() || !awaits_worker(receipt)) continue;
      if (const auto definition = owned_.core().definitions().find(receipt))
        try_to_settle(owned_, lock_, receipt, *definition);
      owned_.throw_if_lost();
    }
  }

  void undo_within(Scope& scope) {
    if (is_stopped() || scope.running_pass) return;
    Undo undo{owned_, lock_, {.signal = stopping_}, Undo::Asker::Worker};
    if (scope.is_rolled_back()) {
      if (has_undoing_left(scope)) undo.scope(scope);
      owned_.throw_if_lost();
      return;
    }
    // A live scope gains units while this waits, hence the copy.
    for (const auto& [receipt, nested] : std::vector{scope.units}) {
      if (nested) {
        undo_within(*nested);
      } else if (!is_stopped() && !fixed_status(*receipt) && awaits_worker(*receipt)) {
        undo.receipt(*receipt);
      }
    }
  }

  OwnedTree& owned_;
  Tree& tree_;
  Lock& lock_;
  const CancellationToken& stopping_;
};

}  // namespace

void tend(OwnedTree& owned, const CancellationToken& stopping) {
  Lock lock = owned.lock();
  if (std::exchange(owned.tended, true)) return;
  const ContextScope traced{in_trace_of(InvokeContext::current(), owned.origin())};
  Visit{owned, lock, stopping}.run();
  owned.tended = false;

  const Summary before = owned.summary();
  owned.reassess();
  const Summary& after = owned.summary();
  if (after.attention == 0) {
    owned.core().log().info("the worker has finished a scope",
                            {{"scope", owned.id()}, {"status", to_string(after.status)}});
  } else if (after.reason != before.reason) {
    owned.core().log().warn("a scope wants attention", {{"scope", owned.id()}, {"reason", after.reason}});
  }
}

}  // namespace ebb::ledger

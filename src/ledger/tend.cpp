#include "ledger/tend.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "ebb/context.hpp"
#include "ledger/attention.hpp"
#include "ledger/core.hpp"
#include "ledger/plan.hpp"
#include "ledger/position.hpp"
#include "ledger/rollback.hpp"
#include "ledger/settle.hpp"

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
  Visit(Custody& custody, Lock& lock, const CancellationToken& stopping)
      : custody_{custody}, tree_{custody.tree()}, lock_{lock}, stopping_{stopping} {}

  void run() {
    if (!has_every_handler()) return;
    settle_unknown_outcomes();
    undo_within(tree_.root());
    ++tree_.root().record.visits;
  }

 private:
  bool is_stopped() const {
    return stopping_.is_cancelled() || custody_.core().options().shutdown.is_cancelled();
  }

  bool has_every_handler() {
    bool has_all = true;
    for (Receipt& receipt : tree_.receipts()) {
      if (!awaits_worker(receipt)) continue;
      const bool missing = !custody_.core().definitions().find(receipt);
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
      if (const auto definition = custody_.core().definitions().find(receipt))
        try_to_settle(custody_, lock_, receipt, *definition);
      custody_.throw_if_lost();
    }
  }

  void undo_within(Scope& scope) {
    if (is_stopped() || scope.running_pass) return;
    Undo undo{custody_, lock_, {.signal = stopping_}, Undo::Asker::Worker};
    if (scope.is_rolled_back()) {
      if (has_undoing_left(scope)) undo.scope(scope);
      custody_.throw_if_lost();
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

  Custody& custody_;
  Tree& tree_;
  Lock& lock_;
  const CancellationToken& stopping_;
};

}  // namespace

void tend(Custody& custody, const CancellationToken& stopping) {
  Lock lock = custody.lock();
  if (std::exchange(custody.tended, true)) return;
  const ContextScope traced{in_trace_of(InvokeContext::current(), custody.origin())};
  Visit{custody, lock, stopping}.run();
  custody.tended = false;

  const Summary before = custody.summary();
  custody.reassess();
  const Summary& after = custody.summary();
  if (after.attention == 0) {
    custody.core().log().info("the worker has finished a scope",
                              {{"scope", custody.id()}, {"status", to_string(after.status)}});
  } else if (after.reason != before.reason) {
    custody.core().log().warn("a scope wants attention", {{"scope", custody.id()}, {"reason", after.reason}});
  }
}

}  // namespace ebb::ledger

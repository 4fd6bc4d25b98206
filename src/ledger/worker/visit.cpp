#include "ledger/worker/visit.hpp"

#include <algorithm>
#include <ranges>

#include "ebb/context.hpp"
#include "ledger/calls/position.hpp"
#include "ledger/calls/queued.hpp"
#include "ledger/calls/settle.hpp"
#include "ledger/calls/undo.hpp"
#include "ledger/owner/core.hpp"
#include "ledger/tree/queue.hpp"

namespace ebb::ledger {
namespace {

/// Lives while its caller holds the lock, which it releases only for a call.
class Visit {
 public:
  Visit(OwnedTree& owned, Lock& lock, Permits& permits, const CancellationToken& stopping)
      : owned_{owned},
        core_{owned.core()},
        tree_{owned.tree()},
        lock_{lock},
        permits_{permits},
        stopping_{stopping} {
    owned_.has_visitor = true;
  }
  Visit(const Visit&) = delete;
  Visit& operator=(const Visit&) = delete;
  ~Visit() {
    owned_.has_visitor = false;
    owned_.notify();
  }

  void run() {
    follow_the_clock();
    if (!has_every_handler()) return postpone_everything();
    std::vector<const Receipt*> due = workers_calls();
    const bool has_hung = std::ranges::any_of(
        due, [](const Receipt* receipt) { return rank_of(receipt->progress()) == Rank::Hung; });
    make_calls(std::move(due));
    if (!has_hung) return;
    permits_.admit_hung();
    make_calls(workers_calls());
  }

 private:
  void make_calls(std::vector<const Receipt*> due) {
    permits_.reserve(std::move(due), core_.latest_now());
    settle_unknown_outcomes();
    undo_within(tree_.root());
    send_queued_actions();
  }

  std::vector<const Receipt*> workers_calls() const {
    std::vector<const Receipt*> due;
    for (const Receipt& receipt : tree_.receipts()) {
      if (tree_.due(receipt).is_workers_call()) due.push_back(&receipt);
    }
    return due;
  }

  bool is_stopped() const { return stopping_.is_cancelled() || core_.options().shutdown.is_cancelled(); }

  bool is_to_be_undone(const Receipt& receipt) const {
    const Due due = tree_.due(receipt);
    return due.from == LeftTo::Worker && due.next == Next::Undo;
  }

  void follow_the_clock() {
    const Time horizon = core_.latest_now() + kClockTolerance;
    for (Receipt& receipt : tree_.receipts()) {
      const ReceiptProgress& progress = receipt.progress();
      const bool is_ahead = (progress.backoff && progress.backoff->since > horizon) ||
                            std::max(progress.execution.doubted_at, progress.latest().doubted_at) > horizon;
      if (is_ahead) owned_.record(receipt, event::ClockWentBack{});
    }
  }

  bool has_every_handler() {
    bool has_all = true;
    for (Receipt& receipt : tree_.receipts()) {
      if (tree_.due(receipt).from != LeftTo::Worker) continue;
      const bool found = core_.definitions().find(receipt) != nullptr;
      if (receipt.progress().handler_missing == found) owned_.record(receipt, event::HandlerSought{found});
      has_all = has_all && found;
    }
    return has_all;
  }

  /// A handler of the right version that has lost its `recover` passes the store's filter, so back off.
  void postpone_everything() {
    const Time now = core_.latest_now();
    for (Receipt& receipt : tree_.receipts()) {
      if (tree_.due(receipt).is_workers_call() && ready_at(receipt.progress(), now) <= now)
        owned_.record(receipt, event::Postponed{});
    }
  }

  /// The latest first, since the repeat of an earlier write may wait for it.
  void settle_unknown_outcomes() {
    for (Receipt& receipt : tree_.receipts() | std::views::reverse) {
      if (is_stopped() || receipt.busy != Receipt::Busy::No || tree_.due(receipt).next != Next::Settle)
        continue;
      const std::shared_ptr<const Definition> definition = core_.definitions().find(receipt);
      if (!definition) continue;
      permits_.spend_on(receipt, core_.latest_now(),
                        [&] { return try_to_settle(owned_, lock_, receipt, *definition, Sender::Worker); });
      owned_.throw_if_lost();
    }
  }

  void send_queued_actions() {
    for (Receipt& receipt : tree_.receipts()) {
      if (is_stopped() || !is_ready_for_a_try(tree_, receipt)) continue;
      const std::shared_ptr<const Definition> definition = core_.definitions().find(receipt);
      if (!definition) continue;
      permits_.spend_on(receipt, core_.latest_now(),
                        [&] { return try_queued(owned_, lock_, receipt, *definition).requests; });
      owned_.throw_if_lost();
    }
  }

  bool has_undoing_left(const Scope& scope) const {
    return scope.status() == ScopeStatus::RollingBack ||
           std::ranges::any_of(scope.units(), [this](const Unit& unit) {
             return unit.scope ? has_undoing_left(*unit.scope) : is_to_be_undone(*unit.receipt);
           });
  }

  void undo_within(Scope& scope) {
    if (is_stopped() || scope.running_pass) return;
    Undo undo{owned_, lock_, stopping_, permits_};
    if (scope.is_rolled_back()) {
      if (has_undoing_left(scope)) undo.scope(scope);
      owned_.throw_if_lost();
      return;
    }
    // A live scope gains units while this waits, hence the index.
    for (std::size_t left = scope.units().size(); left > 0; --left) {
      const auto [receipt, nested] = scope.units()[left - 1];
      if (nested) {
        undo_within(*nested);
      } else if (!is_stopped() && is_to_be_undone(*receipt)) {
        undo.receipt(*receipt);
      }
    }
  }

  OwnedTree& owned_;
  Core& core_;
  Tree& tree_;
  Lock& lock_;
  Permits& permits_;
  const CancellationToken& stopping_;
};

}  // namespace

void visit(OwnedTree& owned, Lock& lock, Permits& permits, const CancellationToken& stopping) {
  if (owned.has_visitor) return;
  const ContextScope traced{in_trace_of(InvokeContext::current(), owned.origin())};
  Visit{owned, lock, permits, stopping}.run();

  const std::string reason_before = owned.summary().reason;
  owned.reassess();
  const Summary& after = owned.summary();
  if (after.attention == 0) {
    owned.core().log().info("the worker has finished a scope",
                            {{"scope", owned.id()}, {"status", to_string(after.status)}});
  } else if (after.reason != reason_before) {
    owned.core().log().warn("a scope wants attention", {{"scope", owned.id()}, {"reason", after.reason}});
  }
}

}  // namespace ebb::ledger

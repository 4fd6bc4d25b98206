#include "ledger/calls/rollback.hpp"

#include <ranges>
#include <set>

#include <fmt/format.h>

#include "context/sending.hpp"
#include "ledger/calls/durable_run.hpp"
#include "ledger/calls/lookup.hpp"
#include "ledger/calls/queued.hpp"
#include "ledger/calls/undo.hpp"
#include "ledger/calls/waiting.hpp"
#include "ledger/tree/attention.hpp"
#include "ledger/tree/plan.hpp"
#include "ledger/tree/storable.hpp"

namespace ebb::ledger {
namespace {

/// Asking again from the same place can only fail again, so this one failure of an undo is thrown.
void throw_if_caller_was_in_the_way(const Undo& undo, std::string_view what_follows, Value result) {
  if (!undo.zone_violation() || !atomic_zone_of(InvokeContext::current())) return;
  throw EffectError{kZoneViolated,
                    fmt::format("{} {}", undo.zone_violation()->message(), what_follows),
                    {.data = std::move(result)}};
}

RollbackResult finish_rollback(Hold& hold, Lock lock, Scope& scope, const RecoverOptions& options,
                               Asker asker) {
  require_outside(*hold, scope);
  Undo undo{*hold, lock, asker, options};
  std::shared_ptr<Pass> pass = asker == Asker::Boundary ? scope.first_pass : nullptr;
  if (pass) {
    wait_for_others(*hold, lock, [&] { return pass->ended; });
  } else {
    if (!is_undone(scope)) hold->record(scope, event::Audited{"rollback", storable_text(options.reason)});
    pass = undo.scope(scope);
  }
  lock.unlock();
  hold.release();
  if (!pass->result) std::rethrow_exception(pass->first_error);
  throw_if_caller_was_in_the_way(undo, "This rollback has begun, so the worker will finish it.",
                                 undo.zone_violation() ? to_value(*pass->result) : Value{});
  return *pass->result;
}

/// A worker keeps the order of undos, also for a receipt that was asked for alone.
Facts facts_for_worker(const Tree& tree, const Receipt& receipt, const RecoverOptions& options) {
  return tree.facts(receipt, Request{.forced = options.conflict == Conflict::Force});
}

bool has_undo_to_send(const Facts& facts) {
  const Next next = due_next(facts).next;
  return next == Next::Undo || next == Next::AwaitLaterUnit;
}

/// What comes before an operator's rollback, whoever sends its undos.
Lock prepare_for_operator(const HeldScope& held, const RecoverOptions& options,
                          const std::function<void(const Tree&)>& confirm) {
  Lock lock = held.hold->lock();
  confirm(held.hold->tree());
  if (rollback_cancels_run(held.hold->tree(), *held.scope)) record_cancellation(*held.hold, options.reason);
  return lock;
}

}  // namespace

RollbackResult rollback(Core& core, const ScopeRef& ref, const RecoverOptions& options) {
  HeldScope held = hold_scope(core, ref);
  return finish_rollback(held.hold, held.hold->lock(), *held.scope, options, Asker::HolderOfRef);
}

void end_finished_rollbacks(OwnedTree& owned) {
  Tree& tree = owned.tree();
  if (!tree.has_unfinished_rollback()) return;
  std::set<const Scope*> unfinished;
  for (const Receipt* receipt : tree.unsettled()) {
    if (receipt->progress().queued) continue;
    const Due due = tree.due(*receipt);
    if (due.from != LeftTo::Nobody || due.next == Next::AwaitSend) unfinished.insert(&receipt->scope());
  }
  for (Scope& scope : tree.scopes() | std::views::reverse) {
    if (unfinished.contains(&scope) || scope.running_pass || scope.pending > 0) {
      unfinished.insert(scope.parent());
    } else if (scope.status() == ScopeStatus::RollingBack) {
      owned.record(scope, event::RollbackEnded{});
    }
  }
  if (!tree.has_unfinished_rollback()) owned.reassess();
}

bool rollback_cancels_run(const Tree& tree, const Scope& scope) {
  const Scope& root = tree.root();
  if (root.identity().kind != ScopeKind::Run || root.progress().exited) return false;
  return &scope == &root || scope.status() == ScopeStatus::Open;
}

RollbackResult rollback_as_operator(Core& core, const ScopeRef& ref, const RecoverOptions& options,
                                    const std::function<void(const Tree&)>& confirm) {
  HeldScope held = hold_scope(core, ref);
  return finish_rollback(held.hold, prepare_for_operator(held, options, confirm), *held.scope, options,
                         Asker::HolderOfRef);
}

std::optional<RollbackResult> leave_rollback_to_worker(Core& core, const ScopeRef& ref,
                                                       const RecoverOptions& options,
                                                       const std::function<void(const Tree&)>& confirm) {
  HeldScope held = hold_scope(core, ref);
  OwnedTree& owned = *held.hold;
  Lock lock = prepare_for_operator(held, options, confirm);
  std::vector<Receipt*> to_undo;
  bool has_doubt_to_settle = false;
  for (Receipt& receipt : owned.tree().receipts()) {
    if (!receipt.scope().is_within(*held.scope) || receipt.progress().queued) continue;
    const Facts facts = facts_for_worker(owned.tree(), receipt, options);
    if (has_undo_to_send(facts)) to_undo.push_back(&receipt);
    has_doubt_to_settle = has_doubt_to_settle || due_next(facts).next == Next::Settle;
  }
  if (to_undo.empty() && !has_doubt_to_settle)
    return finish_rollback(held.hold, std::move(lock), *held.scope, options, Asker::HolderOfRef);

  owned.record(*held.scope, event::Audited{"rollback", storable_text(options.reason)});
  owned.record(*held.scope, event::RollbackBegan{});
  for (Receipt* receipt : to_undo)
    owned.record(*receipt, event::UndoRequested{options.conflict == Conflict::Force});
  lock.unlock();
  held.hold.release();
  return std::nullopt;
}

std::optional<UnitResult> leave_recovery_to_worker(Core& core, const ReceiptRef& ref,
                                                   const RecoverOptions& options) {
  auto [hold, receipt] = hold_receipt(core, ref);
  Lock lock = hold->lock();
  if (std::optional<UnitResult> dropped = drop_if_unsent(*hold, *receipt, options.reason)) {
    lock.unlock();
    hold.release();
    return dropped;
  }
  if (const Facts facts = facts_for_worker(hold->tree(), *receipt, options); !has_undo_to_send(facts))
    return Undo{*hold, lock, Asker::HolderOfRef, options}.result_without_a_call(*receipt, facts);
  hold->record(*receipt, event::Audited{"recover", storable_text(options.reason)});
  hold->record(*receipt, event::UndoRequested{options.conflict == Conflict::Force});
  hold->record(*receipt, event::UndoDeferred{});
  lock.unlock();
  hold.release();
  return std::nullopt;
}

RollbackResult rollback_own(const Position& position, const RecoverOptions& options) {
  OwnedTree& owned = *position.owned;
  Lock lock = owned.lock();
  if (owned.loss() && !position.scope->first_pass) {
    // The pass fails at once, and tells the boundary that its body asked for one.
    Undo{owned, lock, Asker::Boundary, options}.scope(*position.scope);
  }
  owned.throw_if_lost();
  const bool is_held = owned.try_hold();
  const ScopeRef ref = owned.tree().ref(*position.scope);
  lock.unlock();
  if (!is_held) return rollback(owned.core(), ref, options);
  Hold hold{position.owned};
  return finish_rollback(hold, hold->lock(), *position.scope, options, Asker::Boundary);
}

UnitResult recover(Core& core, const ReceiptRef& ref, const RecoverOptions& options) {
  auto [hold, receipt] = hold_receipt(core, ref);
  Lock lock = hold->lock();
  require_outside(*hold, *receipt);
  if (std::optional<UnitResult> dropped = drop_if_unsent(*hold, *receipt, options.reason)) {
    lock.unlock();
    hold.release();
    return *std::move(dropped);
  }
  if (!status_without_a_call(
          hold->tree().facts(*receipt, Request{true, options.conflict == Conflict::Force})))
    hold->record(*receipt, event::Audited{"recover", storable_text(options.reason)});
  Undo undo{*hold, lock, Asker::HolderOfRef, options};
  UnitResult result = undo.receipt(*receipt);
  if (result.error && result.error->code == "EFFECT_RECOVERY_DEFERRED") {
    hold->record(*receipt, event::UndoDeferred{});
    hold->list_for_attention(kUnfinishedRollback, result.error->message);
  }
  end_finished_rollbacks(*hold);
  lock.unlock();
  hold.release();
  throw_if_caller_was_in_the_way(undo, "The receipt is not undone.",
                                 undo.zone_violation() ? to_value(result) : Value{});
  return result;
}

}  // namespace ebb::ledger

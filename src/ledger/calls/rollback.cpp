#include "ledger/calls/rollback.hpp"

#include <fmt/format.h>

#include "ledger/calls/lookup.hpp"
#include "ledger/calls/send.hpp"
#include "ledger/calls/settle.hpp"
#include "ledger/rules/attention.hpp"
#include "ledger/rules/plan.hpp"

namespace ebb::ledger {
namespace {

UnitStatus status_after(const Attempt& recovery) {
  if (recovery.outcome == Outcome::Succeeded) return UnitStatus::Recovered;
  return recovery.outcome == Outcome::Failed ? UnitStatus::Failed : UnitStatus::Ambiguous;
}

/// A rollback waits for the work inside its scope, so that work cannot wait for the rollback.
void require_outside(OwnedTree& owned, const Scope& target) {
  const Position* caller = Position::of(InvokeContext::current());
  if (!caller || caller->owned.get() != &owned || !caller->scope->live) return;
  if (!caller->scope->is_inside(target) && (caller->scope != &target || !caller->inside_action)) return;
  throw EffectError{"EFFECT_SCOPE_TERMINAL",
                    fmt::format("scope {} cannot be rolled back from an action or boundary that is still "
                                "running inside it; throw an error instead",
                                owned.tree().id_of(target.record.name))};
}

RollbackResult finish_rollback(Hold hold, Scope& scope, const RecoverOptions& options, bool once) {
  Lock lock = hold->lock();
  require_outside(*hold, scope);
  std::shared_ptr<Pass> pass = once ? scope.first_pass : nullptr;
  if (pass) {
    hold->wait(lock, [&] { return pass->ended; });
  } else {
    scope.record.audit.push_back(hold->audit_line("rollback", "", options.reason));
    hold->tree().touch(scope);
    hold->save_soon();
    pass = Undo{*hold, lock, options}.scope(scope);
  }
  lock.unlock();
  hold.release();
  if (!pass->result) std::rethrow_exception(pass->first_error);
  return *pass->result;
}

}  // namespace

std::shared_ptr<Pass> Undo::scope(Scope& scope) {
  if (const std::shared_ptr<Pass> running = scope.running_pass) {
    owned_.wait(lock_, [&] { return running->ended; });
    return running;
  }
  const auto pass = scope.running_pass = std::make_shared<Pass>();
  if (!scope.first_pass) scope.first_pass = pass;
  const std::exception_ptr earlier_error = std::exchange(first_error_, nullptr);
  try {
    pass->result = walk(scope);
    pass->first_error = first_error_;
  } catch (...) {
    pass->first_error = std::current_exception();
  }
  first_error_ = earlier_error ? earlier_error : pass->first_error;
  pass->ended = true;
  scope.running_pass.reset();
  owned_.notify();
  return pass;
}

RollbackResult Undo::walk(Scope& scope) {
  Tree& tree = owned_.tree();
  const Moment started = owned_.moment();
  if (!scope.record.rollback_started) scope.record.rollback_started = started;
  scope.record.status = ScopeStatus::RollingBack;
  tree.touch(scope);
  if (scope.pending > 0) owned_.save_soon();
  owned_.wait(lock_, [&] { return scope.pending == 0; });
  owned_.throw_if_lost();

  RollbackResult result{.scope = tree.ref(scope), .started_at = started.at};
  for (const Unit& unit : undo_order(scope)) {
    if (unit.scope) {
      if (std::optional<UnitResult> row = nested(*unit.scope)) result.units.push_back(std::move(*row));
    } else if (is_stopped() && !fixed_status(*unit.receipt)) {
      result.units.push_back(result_of(*unit.receipt, UnitStatus::Cancelled));
    } else {
      UnitResult row = receipt(*unit.receipt);
      // The worker may have proved meanwhile that there is nothing to undo.
      if (unit.receipt->record.execution.outcome != Outcome::Failed) result.units.push_back(std::move(row));
    }
  }
  result.status = aggregate_status(result.units);
  const Moment ended = owned_.moment();
  result.completed_at = ended.at;

  const bool left_to_next_owner =
      result.status == RollbackStatus::Cancelled &&
      (asker_ == Asker::Worker || owned_.core().options().shutdown.is_cancelled());
  if (!left_to_next_owner) {
    scope.record.status = ScopeStatus::Completed;
    scope.record.rollback_ended = ended;
    tree.touch(scope);
  }
  if (result.status != RollbackStatus::Completed && asker_ == Asker::Caller) {
    const std::string status{to_string(result.status)};
    owned_.flag(kUnfinishedRollback, "a rollback ended as " + status);
    owned_.core().log().error("a rollback is incomplete", {{"scope", result.scope.id}, {"status", status}});
  }
  return result;
}

std::optional<UnitResult> Undo::nested(Scope& scope) {
  UnitResult row{.unit_id = owned_.tree().id_of(scope.record.name),
                 .effect_ids = effect_ids(scope),
                 .status = UnitStatus::AlreadyRecovered};
  if (!is_undone(scope)) {
    const std::shared_ptr<Pass> pass = this->scope(scope);
    if (!pass->result) std::rethrow_exception(pass->first_error);
    row.status = nested_status(*pass->result);
  }
  if (row.effect_ids.empty()) return std::nullopt;
  return row;
}

UnitResult Undo::receipt(Receipt& receipt) {
  const bool joins_a_recovery = receipt.busy && receipt.latest().number > 0;
  // An executor may be the very caller, so a first execution is not waited for.
  owned_.wait(lock_, [&] { return !receipt.busy || receipt.record.order == 0; });
  owned_.throw_if_lost();
  if (joins_a_recovery) return result_of(receipt, status_after(receipt.latest()), receipt.latest().error);
  if (const std::optional<UnitStatus> status = fixed_status(receipt)) return result_of(receipt, *status);
  if (asker_ == Asker::Worker && (receipt.record.dismissed || receipt.record.needs_person)) {
    return result_of(receipt, UnitStatus::Failed, receipt.latest().error);
  }
  return run_handler(receipt);
}

UnitResult Undo::run_handler(Receipt& receipt) {
  const Busy busy{owned_, receipt};
  Core& core = owned_.core();
  ReceiptRecord& record = receipt.record;
  const std::shared_ptr<const Definition> definition = core.definitions().find(receipt);
  receipt.reconsider();
  record.handler_missing = !definition;
  owned_.tree().touch(receipt);
  if (!definition) {
    return result_of(receipt, UnitStatus::HandlerUnavailable,
                     ErrorSummary{"EFFECT_RECOVERY_HANDLER_UNAVAILABLE",
                                  fmt::format("this program cannot undo version {} of {}; deploy it again",
                                              record.version, record.effect_id)});
  }
  if (is_rearmed(receipt) &&
      !may_repeat(definition->recover, record.recoveries.front().started.at, core.lease().latest_now())) {
    record.needs_person = true;
    return result_of(receipt, UnitStatus::Ambiguous, receipt.latest().error);
  }
  if (!wait_for_slow_request(receipt, definition->execute)) {
    if (is_stopped()) return result_of(receipt, UnitStatus::Cancelled);
    return result_of(receipt, UnitStatus::Ambiguous,
                     ErrorSummary{"EFFECT_RECOVERY_DEFERRED",
                                  "a send in doubt may still land, so the undo waits for `verify.after`"});
  }

  if (!is_rearmed(receipt)) receipt.add_recovery(owned_.moment());
  Call call = call_for(owned_.tree(), receipt, Phase::Recovery);
  call.conflict = options_.conflict;
  call.signal = options_.signal;
  const Sent sent = send(owned_, lock_, receipt, definition->recover, call, protected_context());
  owned_.throw_if_lost();
  record.needs_person = sent.refused;
  if (!first_error_) first_error_ = sent.error;
  return result_of(receipt, status_after(receipt.latest()), receipt.latest().error);
}

bool Undo::wait_for_slow_request(Receipt& receipt, const Change& execute) {
  const std::optional<Time> doubted_at = receipt.record.execution.doubted_at;
  receipt.waits_until.reset();
  if (!execute.verify || !doubted_at) return true;
  const Millis left = *doubted_at + execute.verify_after - owned_.core().now();
  if (left <= Millis::zero()) return true;
  if (asker_ == Asker::Worker || left > kLongestInlineWait) {
    receipt.waits_until = *doubted_at + execute.verify_after;
    return false;
  }
  const Unlocked unlocked{lock_};
  return owned_.core().pause(left, options_.signal);
}

bool Undo::is_stopped() const {
  return options_.signal.is_cancelled() || owned_.core().options().shutdown.is_cancelled();
}

UnitResult Undo::result_of(const Receipt& receipt, UnitStatus status,
                           std::optional<ErrorSummary> error) const {
  const ReceiptRecord& record = receipt.record;
  return {owned_.tree().id_of(record.name), {record.effect_id}, record.resource, status, std::move(error)};
}

RollbackResult rollback(Core& core, const ScopeRef& ref, const RecoverOptions& options) {
  HeldScope held = hold_scope(core, ref);
  return finish_rollback(std::move(held.hold), *held.scope, options, false);
}

RollbackResult rollback_own(const Position& position, const RecoverOptions& options) {
  OwnedTree& owned = *position.owned;
  Lock lock = owned.lock();
  if (owned.loss() && !position.scope->first_pass) {
    // The pass fails at once, and tells the boundary that its body asked for one.
    Undo{owned, lock, options}.scope(*position.scope);
  }
  owned.throw_if_lost();
  const bool is_held = owned.try_hold();
  const ScopeRef ref = owned.tree().ref(*position.scope);
  lock.unlock();
  if (!is_held) return rollback(owned.core(), ref, options);
  return finish_rollback(Hold{position.owned}, *position.scope, options, true);
}

UnitResult recover(Core& core, const ReceiptRef& ref, const RecoverOptions& options) {
  auto [hold, receipt] = hold_receipt(core, ref);
  Lock lock = hold->lock();
  if (!fixed_status(*receipt))
    receipt->record.audit.push_back(hold->audit_line("recover", "", options.reason));
  hold->tree().touch(*receipt);
  UnitResult result = Undo{*hold, lock, options}.receipt(*receipt);
  lock.unlock();
  hold.release();
  return result;
}

}  // namespace ebb::ledger

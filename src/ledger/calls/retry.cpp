#include "ledger/calls/retry.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "ledger/tree/attention.hpp"
#include "ledger/tree/storable.hpp"

namespace ebb::ledger {
namespace {

[[noreturn]] void refuse_retry(std::string_view why, std::string_view subject) {
  throw Error{"ERR_DURABLE_RETRY_REFUSED",
              fmt::format("the run cannot be tried again: {}; see `ebb effects show {}`", why, subject)};
}

/// Abandoning a scope ends it and audits that in one step.
bool was_abandoned(const Scope& scope) {
  const ScopeProgress& progress = scope.progress();
  return progress.exited && std::ranges::any_of(progress.audit, [&](const AuditLine& line) {
           return line.moment.step == progress.exited->step;
         });
}

/// `end` is the step at which the run ended.
bool was_undone_behind_the_run(const Receipt& receipt, std::int64_t end) {
  const ReceiptProgress& progress = receipt.progress();
  const bool is_undone = receipt.state() == ReceiptState::Undone || receipt.state() == ReceiptState::Unneeded;
  if (!is_undone || progress.superseded) return false;
  for (const Scope* around = &receipt.scope(); around; around = around->parent()) {
    const std::optional<Moment>& began = around->progress().rollback_started;
    if ((began && began->step < end) || (around->identity().is_automatic() && was_abandoned(*around)))
      return false;
  }
  if (!progress.undos.empty()) return progress.undos.back().started.step > end;
  return std::ranges::any_of(progress.audit, [&](const AuditLine& line) {
    return line.action == "unneeded" && line.moment.step > end;
  });
}

/// To dismiss a receipt settles nothing, so that is not asked. Empty if it is no obstacle.
std::string obstacle_of(const Tree& tree, const Receipt& receipt, std::int64_t end) {
  if (receipt.progress().queued) return "";
  const std::string& effect = receipt.identity().effect_id;
  if (was_undone_behind_the_run(receipt, end))
    return fmt::format("it went on from {}, which has been undone since it ended", effect);
  const Next next = tree.due(receipt).next;
  if (next == Next::AwaitSend) return fmt::format("a call for {} is under way", effect);
  const bool is_no_undo_wanted =
      next == Next::Nothing || next == Next::Interrupted || next == Next::MadeTwice;
  return is_no_undo_wanted || receipt.state() == ReceiptState::Undone ? ""
                                                                      : explain(tree, receipt, next).reason;
}

void require_retriable(const Tree& tree) {
  const Scope& root = tree.root();
  if (root.is_rolled_back()) refuse_retry("its own scope is rolled back", tree.id());
  if (!root.progress().exited) refuse_retry("its scope is still open", tree.id());
  for (const Receipt& receipt : tree.receipts()) {
    const std::string obstacle = obstacle_of(tree, receipt, root.progress().exited->step);
    if (!obstacle.empty()) refuse_retry(obstacle, tree.ref(receipt).id);
  }
  for (const Scope& scope : tree.scopes()) {
    if (scope.status() == ScopeStatus::RollingBack)
      refuse_retry("a rollback has not ended", tree.ref(scope).id);
  }
}

}  // namespace

void allow_retry(Core& core, const std::string& tree, std::string_view reason) {
  Hold hold = core.hold(tree);
  if (!hold || hold->origin().kind != ScopeKind::Run) {
    throw Error{"ERR_DURABLE_RETRY_REFUSED",
                fmt::format("the run cannot be tried again: the ledger {} does not have its scope '{}', so "
                            "what it did is unknown; name its own ledger with --ledger",
                            core.store().name(), storable_text(tree, kMaxNameBytes))};
  }
  Lock lock = hold->lock();
  require_retriable(hold->tree());
  hold->record(hold->tree().root(), event::RetryAllowed{storable_text(reason)});
  lock.unlock();
  hold.release();
}

bool is_made_again_by_retry(const Tree& tree, const Receipt& failed) {
  const auto began_before_retry = [&](const Receipt& receipt) {
    return receipt.progress().execution.started.step < tree.run().retried;
  };
  const auto made_it_after_all = [&](const Receipt& later) {
    return later.number() > failed.number() && began_before_retry(later) &&
           later.state() == ReceiptState::Made && later.progress().execution.doubted_at &&
           later.identity().effect_id == failed.identity().effect_id &&
           later.payloads()[Slot::Input] == failed.payloads()[Slot::Input];
  };
  return began_before_retry(failed) && std::ranges::none_of(tree.receipts(), made_it_after_all);
}

bool ended_before_retry(const Tree& tree, const Scope& scope) {
  return scope.progress().exited && scope.progress().exited->step < tree.run().retried;
}

bool is_replaced_by_retry(const Tree& tree, const Scope& scope) {
  const std::optional<Moment>& began = scope.progress().rollback_started;
  return ended_before_retry(tree, scope) && scope.is_rolled_back() && !scope.payloads()[Slot::Output] &&
         (!began || began->step < tree.run().retried);
}

}  // namespace ebb::ledger

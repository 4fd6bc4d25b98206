#include "ledger/operator/result.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "ledger/tree/ids.hpp"

namespace ebb::ledger {
namespace {

/// Which kinds of change a scope holds.
struct Tally {
  bool undone = false;
  bool kept = false;
  bool not_undone = false;
  bool unknown = false;
  bool dismissed = false;
  /// It counts only where there is no other change.
  bool queued = false;

  void add(const Receipt& receipt) {
    const ReceiptState state = receipt.state();
    const Next next = due_next(own_facts(receipt)).next;
    if (receipt.progress().queued) queued = queued || may_stand(own_facts(receipt));
    if (receipt.progress().queued || state == ReceiptState::Failed) return;
    if (receipt.progress().left_to == LeftTo::Nobody) {
      dismissed = true;
    } else if (state == ReceiptState::Undone || state == ReceiptState::Unneeded) {
      undone = true;
    } else if (next == Next::Settle || next == Next::Reconcile || next == Next::AwaitSend) {
      unknown = true;
    } else {
      (next == Next::Nothing || next == Next::Interrupted ? kept : not_undone) = true;
    }
  }

  void add(const Tree& tree, const Scope& scope) {
    for (const auto& [receipt, nested] : scope.units()) {
      if (receipt) {
        add(*receipt);
      } else if (tree.run().retried == 0 || !tree.find(successor_scope_name(nested->identity().name)).scope) {
        add(tree, *nested);  // one that a retry has made again counts by its successor
      }
    }
  }
};

/// A dismissal before its body ended only took a held run off the list, and the run went on.
bool was_dismissed_after_its_end(const Scope& scope) {
  const ScopeProgress& progress = scope.progress();
  return progress.exited && std::ranges::any_of(progress.audit, [&](const AuditLine& line) {
           return line.action == "dismiss" && line.moment.step > progress.exited->step;
         });
}

}  // namespace

std::string_view result_of_scope(const Tree& tree, const Scope& scope) {
  if (scope.status() == ScopeStatus::Open) return "";
  Tally tally;
  tally.add(tree, scope);
  const bool is_dismissed = was_dismissed_after_its_end(scope);
  const bool is_anything_left = tally.not_undone || tally.unknown;
  if (!is_anything_left && (tally.dismissed || (is_dismissed && tally.kept))) return "dismissed";
  if (tally.undone) return is_anything_left || tally.kept ? "partly_undone" : "undone";
  if (tally.not_undone) return "not_undone";
  if (tally.unknown) return "";
  return tally.kept || tally.queued ? "kept" : "unchanged";
}

std::string why_rolled_back(const Scope& scope) {
  const ScopeProgress& progress = scope.progress();
  if (scope.status() == ScopeStatus::Open || scope.status() == ScopeStatus::Closed) return "";
  if (progress.failure)
    return fmt::format("it failed ({}: {})", progress.failure->code, progress.failure->message);
  for (const AuditLine& line : progress.audit) {
    if (progress.rollback_started && line.moment.step > progress.rollback_started->step) break;
    const bool ended_its_body = progress.exited && progress.exited->step == line.moment.step;
    if (ended_its_body && scope.identity().is_automatic()) return line.reason;
    if (!ended_its_body && line.action == "rollback")
      return line.reason.empty() ? "it was asked for" : fmt::format("it was asked for ({})", line.reason);
  }
  const bool fell_with_its_parent = scope.parent() && scope.parent()->is_rolled_back();
  return fell_with_its_parent ? "" : "it failed, under a release that did not keep the error";
}

}  // namespace ebb::ledger

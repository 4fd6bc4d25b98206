#include "tests/simulation/promise.hpp"

#include <map>

#include "ledger/tree/attention.hpp"
#include "ledger/tree/ids.hpp"
#include "ledger/tree/tree.hpp"

namespace ebb::simulation {
namespace {

struct FinalTree {
  explicit FinalTree(const ledger::StoredTree& stored) : head{stored.head}, tree{stored.head.id} {
    tree.read(stored);
  }

  ledger::Head head;
  ledger::Tree tree;
};

/// Empty if the promise holds for the order.
std::string_view breach(const Order& order, const FinalTree& final, const ledger::Receipt& receipt,
                        const Expectations& expectations) {
  const Outcome recorded = receipt.progress().execution.outcome;
  if (recorded == Outcome::Running || recorded == Outcome::Unknown) return "was never settled";
  if (recorded == Outcome::Failed && order.stands) return "stands, but is recorded as failed";
  if (recorded == Outcome::Succeeded && !order.was_made)
    return "was never made, but is recorded as succeeded";

  if (!receipt.scope().is_rolled_back()) {
    if (expectations.doomed.contains(order.number) && order.stands) return "stands in a boundary that failed";
    if (expectations.succeeded.contains(order.number) && !order.stands) return "was kept, but does not stand";
    return "";
  }
  if (!order.stands) return "";
  if (final.head.summary.attention == 0 || final.head.summary.reason.empty() ||
      !ledger::trouble_of(final.tree, receipt)) {
    return "is neither undone nor listed";
  }
  return order.partner->undo && !order.undo_is_refused ? "could be undone, but never was" : "";
}

void check_scopes(Stage& stage, const FinalTree& final, const Expectations& expectations) {
  const ledger::ScopeStatus status = final.tree.root().status();
  if (expectations.kept_trees.contains(final.head.id) && status != ledger::ScopeStatus::Closed) {
    stage.broken(final.head.id + " was rolled back after its caller was told that it was kept");
  }
  if (final.head.summary.status != status) stage.broken(final.head.id + " is listed with the wrong status");
  for (const ledger::Scope& scope : final.tree.scopes()) {
    if (scope.status() == ledger::ScopeStatus::Open || scope.status() == ledger::ScopeStatus::RollingBack) {
      stage.broken(final.tree.id_of(scope.identity().name) + " never ended");
    }
  }
  stage.note(final.head.summary.attention != 0       ? "ends listed"
             : status == ledger::ScopeStatus::Closed ? "ends kept"
                                                     : "ends undone",
             "{} {}", final.head.id, final.head.summary.reason);
}

}  // namespace

void check_promise(Stage& stage, ledger::Store& store, const World& world, const Expectations& expectations,
                   const std::set<std::string>& in_the_window) {
  std::map<std::string, FinalTree> trees;
  for (const ledger::Head& head : store.list({})) {
    check_scopes(stage, trees.try_emplace(head.id, *store.load(head.id)).first->second, expectations);
  }
  for (const Order& order : world.orders()) {
    if (order.receipt.id.empty()) continue;
    if (in_the_window.contains(order.receipt.id)) {
      stage.note("in the window", "{}", order.receipt.id);
      continue;
    }
    const ledger::ParsedId id = ledger::parse_id(order.receipt.id);
    const auto found = trees.find(id.tree);
    const ledger::Receipt* receipt =
        found == trees.end() ? nullptr : found->second.tree.find(id.name).receipt;
    if (!receipt) {
      if (order.was_made) stage.broken(describe(order) + " was made, and has no receipt");
    } else if (const std::string_view how = breach(order, found->second, *receipt, expectations);
               !how.empty()) {
      stage.broken(fmt::format("{} {}", describe(order), how));
    }
  }
}

}  // namespace ebb::simulation

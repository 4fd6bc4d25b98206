#include "tests/simulation/promise.hpp"

#include <algorithm>
#include <map>

#include "tests/simulation/final_values.hpp"
#include "tests/simulation/harness/machine.hpp"
#include "tests/simulation/listings.hpp"
#include "value/text.hpp"

namespace ebb::simulation {
namespace {

/// The scopes and receipts of all trees, as they are shown.
class Shown {
 public:
  explicit Shown(const std::vector<ShownTree>& trees) {
    for (const auto& [head, report] : trees) {
      for (const Value& scope : report["scopes"].as_list()) scopes_[to_text(scope["id"])] = scope;
      for (const Value& receipt : report["receipts"].as_list()) {
        // One whose capture failed was never sent, and has no input.
        const Value& input = receipt["payloads"]["input"];
        if (!input.is_null()) receipts_[static_cast<int>(input.as_uint())] = receipt;
      }
    }
  }

  Value receipt(const Order& order) const {
    return receipts_.contains(order.number) ? receipts_.at(order.number) : Value{};
  }
  Value status(const Boundary& boundary) const {
    return scopes_.contains(boundary.id) ? scopes_.at(boundary.id)["status"] : Value{};
  }

 private:
  std::map<std::string, Value> scopes_;
  std::map<int, Value> receipts_;
};

/// The ledger has a say only where it left the caller in doubt.
bool is_rolled_back(const Boundary& boundary, const Shown& shown) {
  if (boundary.must_roll_back() || (boundary.parent && is_rolled_back(*boundary.parent, shown))) return true;
  return boundary.may_roll_back() && shown.status(boundary) == "completed";
}

bool was_never_reported(const LateSend& send, const Order& order, const Value& receipt) {
  if (!send.machine->is_dead()) return false;
  const auto news = send.machine->last_news.find(order.tree);
  if (news == send.machine->last_news.end() || news->second < send.at) return true;
  // It died while it handed the tree over, so its news may have been of another receipt.
  const std::string words =
      fmt::format("{} reports on its {}", send.owner, send.side == Side::Do ? "execution" : "recovery");
  return std::ranges::none_of(receipt["audit"].as_list(),
                              [&](const Value& line) { return line["reason"] == words; });
}

Fate fate_of(const Order& order, const Value& receipt, const Shown& shown) {
  const auto is_unreported = [&](const LateSend& send) { return was_never_reported(send, order, receipt); };
  return {.order = order,
          .receipt = receipt,
          .is_rolled_back = is_rolled_back(*order.boundary, shown),
          .is_in_the_window = std::ranges::any_of(order.late_sends, is_unreported),
          .listing = receipt["attention"].is_null() ? "" : to_text(receipt["attention"])};
}

std::string_view breach_of_queued(const Fate& fate) {
  const Order& order = fate.order;
  const Value& outcome = fate.receipt["outcome"];
  if (outcome == "dropped" && !fate.is_rolled_back && !order.was_dismissed)
    return "was dropped without a rollback";
  if (outcome == "dropped" || outcome == "queued") {
    if (order.was_made) return "was made, but is recorded as unsent";
  } else if (outcome != (order.was_made ? "succeeded" : "failed")) {
    return "is not recorded as it ended";
  }
  const bool is_dismissed = order.was_dismissed && fate.receipt["dismissed"] == true;
  const bool is_accounted_for =
      order.was_made || fate.is_rolled_back || !fate.listing.empty() || is_dismissed;
  return is_accounted_for ? "" : "was kept, but is neither sent nor listed";
}

/// Empty if the promise holds for the order.
std::string_view breach(const Fate& fate) {
  const Order& order = fate.order;
  if (order.is_queued) return breach_of_queued(fate);
  const Value& outcome = fate.receipt["outcome"];
  const bool is_of_no_concern = order.partner->needs_no_undo && fate.is_rolled_back;
  if (is_of_no_concern) return "";
  if (outcome != "succeeded" && outcome != "failed") return "was never settled";
  if (outcome == "failed" && order.was_made) return "was made, but is recorded as failed";
  if (outcome == "succeeded" && !order.was_made) return "was never made, but is recorded as succeeded";
  if (order.succeeded && !order.was_made) return "was never made, but its action returned";
  if (order.stands && fate.receipt["recovery"] == "recovered") return "stands, but is recorded as undone";

  if (!fate.is_rolled_back)
    return order.was_made && !order.stands ? "was to be kept, but does not stand" : "";
  const bool is_dismissed = order.was_dismissed && fate.receipt["dismissed"] == true;
  return order.stands && fate.listing.empty() && !is_dismissed ? "is neither undone nor listed" : "";
}

bool was_told_it_is_stored(const Order& order) {
  return order.boundary->returned || order.boundary->kind == ledger::ScopeKind::Implicit;
}

void check_boundary(Stage& stage, const Boundary& boundary, const Shown& shown) {
  const Value status = shown.status(boundary);
  if (status.is_null()) return;
  if (status != "closed" && status != "completed") return stage.broken(boundary.id + " never ended");
  if (status == "completed" && !is_rolled_back(boundary, shown))
    stage.broken(boundary.id + " was rolled back after its caller was told that it was kept");
  if (status == "closed" && boundary.must_roll_back()) stage.broken(boundary.id + " was never rolled back");
}

void check_head(Stage& stage, const ShownTree& tree) {
  const auto& [head, report] = tree;
  const bool is_kept = report["scopes"].as_list()[0]["status"] == "closed";
  if (head.summary.status != (is_kept ? ledger::ScopeStatus::Closed : ledger::ScopeStatus::Completed))
    stage.broken(head.id + " is listed with the wrong status");

  const bool has_trouble = std::ranges::any_of(
      report["receipts"].as_list(), [](const Value& receipt) { return !receipt["attention"].is_null(); });
  if (has_trouble != (head.summary.attention != 0) || has_trouble == head.summary.reason.empty())
    stage.broken(head.id + " and its receipts disagree on whether it wants attention");
  stage.note(has_trouble ? "ends listed"
             : is_kept   ? "ends kept"
                         : "ends undone",
             "{} {}", head.id, head.summary.reason);
}

}  // namespace

void check_promise(Stage& stage, const World& world, const std::vector<ShownTree>& trees) {
  const Shown shown{trees};
  for (const ShownTree& tree : trees) check_head(stage, tree);
  for (const Boundary& boundary : world.boundaries()) check_boundary(stage, boundary, shown);

  Fates fates;
  for (const Order& order : world.orders()) {
    if (const Value receipt = shown.receipt(order); !receipt.is_null()) {
      fates.push_back(fate_of(order, receipt, shown));
    } else if (order.was_made) {
      stage.broken(order.name() + " was made, and has no receipt");
    } else if (order.is_queued && order.succeeded && was_told_it_is_stored(order)) {
      stage.broken(order.name() + " was queued in a scope that returned, and has no receipt");
    }
  }
  for (const Fate& fate : fates) {
    if (fate.order.is_queued)
      stage.note(fate.order.was_made ? "queued, and made" : "queued, and never made", "{}",
                 fate.order.name());
    const std::string_view how = breach(fate);
    if (how.empty()) continue;
    if (fate.is_in_the_window) {
      stage.note("exempt: the window", "{} {}", fate.order.name(), how);
    } else {
      stage.broken(fmt::format("{} {}", fate.order.name(), how));
    }
  }
  check_listings(stage, world, fates);
  check_final_values(stage, world, fates);
}

}  // namespace ebb::simulation

#include "tests/simulation/listings.hpp"

#include <algorithm>

#include "value/text.hpp"

namespace ebb::simulation {
namespace {

class Listing {
 public:
  Listing(const World& world, const Fates& fates, const Fate& fate, const std::string& reason)
      : world_{world}, fates_{fates}, fate_{fate}, order_{fate.order}, reason_{reason} {}

  /// The cause in the world that bears the reason out. Empty if there is none.
  std::string_view cause() const {
    if (order_.is_queued) return cause_for_queued();
    if (says("the process was lost")) return was_interrupted() ? "listed: interrupted" : "";
    if (says("has changed the same resource, and is kept"))
      return any_other(&Listing::is_a_write_that_was_left) ? "listed: conflict with a kept write" : "";
    if (!fate_.is_rolled_back) return "";
    if (says("it is irreversible")) return order_.partner->is_irreversible() ? "listed: irreversible" : "";
    if (says("its undo was refused")) return order_.undo_is_refused ? "listed: refused" : "";
    if (says("it waits for the later")) return any_other(&Listing::holds_it_back) ? "listed: waits" : "";
    if (says("has since changed"))
      return any_other(&Listing::is_another_trees_write) ? "listed: conflict with another tree" : "";
    if (says("a late send of its undo"))
      return world_.has_late_news(order_.tree) ? "listed: conflict after late news" : "";
    return says("has been undone ahead of it") ? cause_of_overtaking() : "";
  }

 private:
  std::string_view cause_for_queued() const {
    if (says("it was refused")) return order_.is_declined ? "listed: queued and refused" : "";
    return says("made twice") && world_.has_late_news(order_.tree) ? "listed: queued and made twice" : "";
  }

  std::string_view cause_of_overtaking() const {
    if (!any_other(&Listing::keeps_order_with_it)) return "";
    if (order_.undo_is_refused) return "listed: refused";
    if (any_other(&Listing::was_undone_under_it)) return "listed: conflict with an inner rollback";
    if (world_.has_late_news(order_.tree)) return "listed: conflict after late news";
    return order_.was_dismissed || any_other(&Listing::was_forced_past_it)
               ? "listed: conflict after the person"
               : "";
  }

  bool says(std::string_view words) const { return reason_.find(words) != std::string::npos; }
  bool names(const Fate& other) const { return says("(" + to_text(other.receipt["id"]) + ")"); }

  bool any_other(bool (Listing::*is_cause)(const Fate&) const) const {
    return std::ranges::any_of(fates_, [&](const Fate& other) { return (this->*is_cause)(other); });
  }

  bool was_interrupted() const {
    for (const Boundary* around = order_.boundary; around && !around->is_automatic();
         around = around->parent) {
      if (around->kind == ledger::ScopeKind::Passive && !around->returned)
        return world_.was_taken_over(order_.tree);
    }
    return false;
  }

  bool keeps_order_with_it(const Fate& other) const {
    return names(other) && order_.keeps_order_with(other.order);
  }

  bool holds_it_back(const Fate& other) const {
    return keeps_order_with_it(other) && other.was_ever_listed();
  }

  bool was_forced_past_it(const Fate& other) const {
    return order_.keeps_order_with(other.order) && other.order.was_forced;
  }

  /// It wrote the same register in the same tree, and no rollback that took in this order took in that one.
  bool is_a_write_that_was_left(const Fate& other) const {
    return keeps_order_with_it(other) && other.order.target == order_.target && other.order.was_made &&
           (!other.is_rolled_back || other.order.boundary != order_.boundary || !fate_.is_rolled_back);
  }

  bool is_another_trees_write(const Fate& other) const {
    return names(other) && !order_.is_in_tree_of(other.order) && other.order.target == order_.target;
  }

  /// It wrote the same register, and was rolled back apart from this order, after this one had begun.
  bool was_undone_under_it(const Fate& other) const {
    const Order& earlier = other.order;
    if (!order_.target || earlier.target != order_.target || !order_.keeps_order_with(earlier)) return false;
    const bool was_in_doubt = earlier.had_undo_in_doubt || world_.was_taken_over(order_.tree);
    if (earlier.send_ended < order_.called && !was_in_doubt) return false;
    for (const Boundary* around = earlier.boundary; !order_.boundary->is_within(*around);
         around = around->parent) {
      if (around->may_roll_back()) return true;
    }
    return false;
  }

  const World& world_;
  const Fates& fates_;
  const Fate& fate_;
  const Order& order_;
  const std::string& reason_;
};

}  // namespace

void check_listings(Stage& stage, const World& world, const Fates& fates) {
  for (const Fate& fate : fates) {
    std::vector<std::string> reasons = fate.order.past_listings;
    if (!fate.listing.empty()) reasons.push_back(fate.listing);
    for (const std::string& reason : reasons) {
      const std::string_view cause = Listing{world, fates, fate, reason}.cause();
      if (cause.empty()) {
        stage.broken(fmt::format("{} is listed without cause: {}", fate.order.name(), reason));
      } else {
        stage.note(cause, "{}", fate.order.name());
      }
    }
  }
}

}  // namespace ebb::simulation

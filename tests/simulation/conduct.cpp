#include "tests/simulation/conduct.hpp"

namespace ebb::simulation {
namespace {

/// Whichever rollback reaches the order covers at least this scope.
const Boundary& least_that_is_rolled_back(const Order& order) {
  const Boundary* around = order.boundary;
  while (around->parent && !around->may_roll_back()) around = around->parent;
  return *around;
}

bool can_still_be_undone(const Order& order) {
  return order.stands && order.partner->undo && !order.undo_is_refused && !order.was_dismissed;
}

}  // namespace

void check_arguments(Stage& stage, Order& order, Side side, const ledger::Call& call) {
  const std::string& key = order.keys.try_emplace(side, call.idempotency_key).first->second;
  if (key != call.idempotency_key || (side == Side::Undo && key == order.keys[Side::Do]))
    stage.broken(order.name() + " was sent with the wrong key");
  if (side == Side::Do) return;
  if (call.output != order.number) stage.broken(order.name() + " was to be undone without its output");
  if (order.target && call.captured != order.captured)
    stage.broken(order.name() + " was to be undone without its capture");
}

void check_order_of_undo(Stage& stage, const World& world, const Order& order) {
  if (order.was_forced || !order.answered) return;
  for (const Order& later : world.orders()) {
    if (later.called < *order.answered || !order.keeps_order_with(later)) continue;
    if (!later.boundary->is_within(least_that_is_rolled_back(order))) continue;
    stage.note("undo in order", "{} after {}", order.name(), later.name());
    if (can_still_be_undone(later) && later.late_sends.empty())
      stage.broken(fmt::format("{} was undone ahead of the later {}", order.name(), later.name()));
  }
}

void check_queued_send(Stage& stage, Order& order, Side side) {
  if (side == Side::Undo) return stage.broken(order.name() + " was queued, and yet undone");
  bool is_after_rollback = false;
  for (const Boundary* around = order.boundary; around; around = around->parent) {
    if (around->is_automatic() && !around->body_returned)
      stage.broken(fmt::format("{} was sent although {} was not kept", order.name(), around->id));
    is_after_rollback = is_after_rollback || around->rollback_returned;
  }
  // A rollback does not wait for the one send that has begun.
  if (is_after_rollback && ++order.sends_after_rollback > 1)
    stage.broken(order.name() + " was sent after its rollback");
}

void check_retry_after(Stage& stage, const Order& order) {
  if (order.left_alone_until == Millis::zero()) return;
  stage.note("call after Retry-After", "{}", order.name());
  if (stage.uptime() < order.left_alone_until)
    stage.broken(order.name() + " was called before its Retry-After was over");
}

}  // namespace ebb::simulation

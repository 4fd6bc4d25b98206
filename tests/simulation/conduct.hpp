// What must hold of each call to a partner at the moment when the ledger makes it.
#pragma once

#include "ebb/detail/effect_definition.hpp"
#include "tests/simulation/world.hpp"

namespace ebb::simulation {

/// Its key never changes, and an undo has what its execution captured and returned.
void check_arguments(Stage& stage, Order& order, Side side, const ledger::Call& call);
/// No undo overtakes that of a later change with which it must keep its order.
void check_order_of_undo(Stage& stage, const World& world, const Order& order);
/// The Retry-After of the latest answer is over.
void check_retry_after(Stage& stage, const Order& order);
/// Only once every boundary around it is kept, and not after a rollback.
void check_queued_send(Stage& stage, Order& order, Side side);

}  // namespace ebb::simulation

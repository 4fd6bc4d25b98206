// One process's way to the partners. A call may be queued, lost, throttled, or land after it timed out.
#pragma once

#include <memory>
#include <string>

#include "ebb/context.hpp"
#include "ebb/detail/effect_definition.hpp"
#include "ledger/stores/store.hpp"
#include "tests/simulation/harness/machine.hpp"
#include "tests/simulation/world.hpp"

namespace ebb::simulation {

/// Callers and the person ask in this context, which tells their calls from the worker's.
InvokeContext context_of_a_caller();

class Driver {
 public:
  Driver(Stage& stage, Machine& machine, World& world, ledger::Store& store)
      : stage_{stage}, machine_{machine}, world_{world}, store_{store} {}

  /// The action that calls the partner. Its input is the number of an order.
  std::shared_ptr<const ledger::Definition> define(const Partner& partner);

 private:
  ledger::Change change(const Partner& partner, Side side);
  Value capture(Order& order);
  Value send(Order& order, Side side, const ledger::Call& call);
  ledger::Finding verify(Order& order, Side side);

  void reach_the_wire(Order& order, Side side, const std::string& owner);
  void exchange(Order& order, const Request& request, const std::string& owner);
  void travel();
  [[noreturn]] void time_out();
  [[noreturn]] void throttle(Order& order, const std::string& owner);
  std::string owner_of(const Order& order) const;

  Stage& stage_;
  Machine& machine_;
  World& world_;
  ledger::Store& store_;
};

}  // namespace ebb::simulation

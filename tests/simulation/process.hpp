// The real ledger and worker on one machine, with actors in place of their threads.
#pragma once

#include <map>
#include <memory>

#include "ledger/owner/core.hpp"
#include "tests/simulation/driver.hpp"
#include "tests/simulation/harness/faulty_store.hpp"
#include "tests/simulation/world.hpp"

namespace ebb::simulation {

class Process {
 public:
  Process(Stage& stage, const Weather& weather, World& world, SharedStore& store, std::string name);

  Machine& machine() const { return *machine_; }
  ledger::Core& core() { return core_; }
  const std::shared_ptr<const ledger::Definition>& action(const Partner& partner) const {
    return actions_.at(partner.effect_id);
  }

  /// Until the calm, some processes are of another release, whose worker lacks a handler.
  bool lacks_a_handler() const { return lacks_a_handler_; }
  /// As SIGTERM does: rollbacks stop after the unit in hand, and a little later the process ends.
  void shut_down();

 private:
  Stage& stage_;
  std::shared_ptr<Machine> machine_;
  CancellationSource shutdown_;
  bool lacks_a_handler_ = false;
  ledger::Core core_;
  Driver driver_;
  std::map<std::string_view, std::shared_ptr<const ledger::Definition>> actions_;
};

}  // namespace ebb::simulation

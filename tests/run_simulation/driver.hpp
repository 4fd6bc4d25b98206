// One process's ledger, and its way to the partners. A call may be lost, or land after it timed out.
#pragma once

#include "tests/run_simulation/controllers.hpp"
#include "tests/run_simulation/world.hpp"

namespace ebb::simulation::runs {

class Driver final : public Workplace {
 public:
  /// It has the stores that the world has now, and the actions of the plan.
  Driver(Stage& stage, const std::shared_ptr<Machine>& machine, World& world, const Plan& plan,
         CancellationToken shutdown);

  Value act(std::string_view action, const std::string& place) override;
  void probe(const std::string& place, std::string_view what, const Value& detail) override;

 private:
  std::shared_ptr<const ledger::Definition> define(std::string_view action);
  Value send(const ledger::Call& call, bool may_be_slow);
  Value send_undo(const ledger::Call& call);
  ledger::Finding verify(const ledger::Call& call);

  void reach_the_wire(const std::string& place, const ledger::Call& call);
  void check_fences(const std::string& place, const std::string& owner);
  void travel();
  [[noreturn]] void time_out();
  bool has_mishap() { return stage_.fault(machine_.weather().partner_fault); }

  Stage& stage_;
  Machine& machine_;
  World& world_;
  SharedStore& ledger_;
  SharedJournal& journal_;
  std::map<std::string_view, std::shared_ptr<const ledger::Definition>> actions_;
};

}  // namespace ebb::simulation::runs

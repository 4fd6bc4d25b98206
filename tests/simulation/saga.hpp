// One caller: it runs a random nest of boundaries and actions, and notes in the world what it was told.
#pragma once

#include <array>
#include <optional>

#include "ledger/calls/position.hpp"
#include "tests/simulation/process.hpp"

namespace ebb::simulation {

class Saga {
 public:
  Saga(Stage& stage, World& world) : stage_{stage}, world_{world} {}

  /// The ref of its outermost scope, if it has one.
  std::optional<ScopeRef> run(Process& process);
  /// Changes its mind, perhaps on another process.
  void roll_back(Process& process, const ScopeRef& scope);

 private:
  void enter(Process& process, Boundary& boundary);
  void body(Process& process, Boundary& boundary, const ledger::Position& position);
  void two_steps_at_once(Process& process, Boundary& boundary);
  void step(Process& process, Boundary& boundary);
  void act(Process& process, const Boundary& boundary);
  void queue(Process& process, const Boundary& boundary);
  void check_all_is_undone(const Boundary& boundary) const;

  Boundary any_boundary(const Boundary* parent);
  const Partner& any_partner(const Boundary& boundary);
  Register* register_for(const Partner& partner);

  Stage& stage_;
  World& world_;
  Boundary& outermost_ = world_.new_boundary({});
  std::array<Register*, 2> registers_{&world_.new_register(), &world_.new_register()};
  /// Otherwise few trees would write one register several times.
  bool favours_registers_ = stage_.chance(40);
  std::optional<ScopeRef> scope_;
};

}  // namespace ebb::simulation

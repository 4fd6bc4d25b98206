// One caller: it runs a random nest of boundaries and actions, and remembers what it was told.
#pragma once

#include <optional>
#include <set>
#include <vector>

#include "ledger/calls/position.hpp"
#include "tests/simulation/process.hpp"

namespace ebb::simulation {

/// What callers have been led to expect, by order number and by tree.
struct Expectations {
  /// Their action returned.
  std::set<int> succeeded;
  /// An automatic boundary around them failed, or a rollback of it returned.
  std::set<int> doomed;
  /// Their outermost boundary returned, and nobody has asked to roll it back.
  std::set<std::string> kept_trees;
};

class Saga {
 public:
  Saga(Stage& stage, World& world, Expectations& expectations)
      : stage_{stage}, world_{world}, expectations_{expectations} {}

  /// The ref of its outermost scope, if it has one.
  std::optional<ScopeRef> run(Process& process);
  /// Changes its mind, perhaps on another process.
  void roll_back(Process& process, const ScopeRef& scope);

 private:
  /// The orders placed inside a scope so far, at any depth.
  struct Frame {
    Frame* parent = nullptr;
    ledger::ScopeKind kind = ledger::ScopeKind::Passive;
    int depth = 0;
    std::vector<const Order*> orders{};
  };

  void boundary(Process& process, Frame& frame);
  void body(Process& process, Frame& frame, const ledger::Position& position);
  void two_steps_at_once(Process& process, Frame& frame);
  void step(Process& process, Frame& frame);
  void act(Process& process, Frame& frame);
  ledger::ScopeKind any_kind();
  void doom(const Frame& frame);

  Stage& stage_;
  World& world_;
  Expectations& expectations_;
  Frame outermost_;
  std::optional<ScopeRef> scope_;
  bool rolled_back_itself_ = false;
};

}  // namespace ebb::simulation

// The operator: reads the attention list, asks the partner what really happened, and reconciles.
#pragma once

#include "ledger/operator/operator.hpp"
#include "tests/simulation/process.hpp"

namespace ebb::simulation {

class Person {
 public:
  Person(const std::shared_ptr<Stage>& stage, const World& world, std::shared_ptr<ledger::Store> store);

  /// Settles each unknown outcome that the ledger leaves to a person, once no send of it is on its way.
  /// It takes no time. False if there was none.
  bool reconcile_what_is_asked();

 private:
  void reconcile(const Value& receipt);

  Stage& stage_;
  const World& world_;
  ledger::Core core_;
};

}  // namespace ebb::simulation

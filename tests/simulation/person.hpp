// The operator: reads the advice, asks the partner what really happened, takes time, and answers.
#pragma once

#include <functional>
#include <set>
#include <string>

#include "ledger/operator/operator.hpp"
#include "tests/simulation/process.hpp"

namespace ebb::simulation {

class Person {
 public:
  /// `any_process` is where an undo can be forced.
  Person(const std::shared_ptr<Stage>& stage, World& world, std::shared_ptr<ledger::Store> store,
         std::function<Process&()> any_process);

  /// Goes through the attention list once, in no time. What it begins goes on beside the caller.
  void read_the_list();
  /// True while it has something to do, or still to say.
  bool is_busy() const { return !in_hand_.empty() || has_to_ask_again_; }
  /// The JSON of `ebb effects show`.
  Value show(const std::string& id) { return operator_.show(id, true); }

 private:
  struct Answer {
    Order* order;
    std::string attempt;
    Resolution resolution;
    /// How many sends the partner had seen when it was asked.
    int sends;
    /// The tree's owner was past its lease then, but had not been fenced, so it could still wake and retry.
    bool owner_was_silent;
  };

  void ask_the_partner(Order& order, const Value& receipt, const Value& advice, bool owner_is_silent);
  void give(const Answer& answer);
  bool is_accepted(const Answer& answer);
  void deal_with_conflict(Order& order, const Value& report, const Value& advice);
  void force(Order& order);
  void dismiss(const Value& report);
  void take_in_hand(const std::string& id, std::function<void()> errand);

  Stage& stage_;
  World& world_;
  ledger::Core core_;
  ledger::Operator operator_{core_};
  std::function<Process&()> any_process_;
  /// How often, in per cent, it does not leave a conflict listed, and takes up what the worker is still at.
  int minds_conflicts_ = stage_.chance(50) ? 30 : 0;
  int meddles_ = 10 + stage_.below(90);
  std::set<std::string> in_hand_;
  bool has_to_ask_again_ = false;
};

}  // namespace ebb::simulation

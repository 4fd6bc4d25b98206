// One process's connection to a store. Each call takes time, and may be refused, stall, go unanswered, or be
// the last thing that the process does.
#pragma once

#include <functional>
#include <string>

#include "tests/simulation/harness/machine.hpp"

namespace ebb::simulation {

/// The far end, which all processes share.
struct Server {
  /// What the story calls it.
  std::string_view role;
  /// Of the errors that its driver throws.
  std::string_view error_code;
  /// It answers no process before this uptime.
  Millis down_until{};
};

class Link {
 public:
  Link(Stage& stage, Machine& machine, const Server& server)
      : stage_{stage}, machine_{machine}, server_{server} {}

  /// The way of a call to the store. If it throws, the call has not landed.
  void arrive();
  /// Now and then keeps `write` back until after its caller has given up, and throws.
  void may_hold_up(const std::function<std::function<void()>()>& copy_of_write);
  /// The way of its answer.
  void depart();

  template <class Result>
  Result answer(Result result) {
    depart();
    return result;
  }

 private:
  bool is_faulty() { return stage_.fault(machine_.weather().store_fault); }
  void note(std::string_view event);
  [[noreturn]] void lose_answer(std::string_view how);

  Stage& stage_;
  Machine& machine_;
  const Server& server_;
  Millis cut_off_until_{};
};

}  // namespace ebb::simulation

// Those outside one run: they start it, send its events, and may cancel or retry it.
#pragma once

#include "tests/run_simulation/fleet.hpp"

namespace ebb::simulation::runs {

class Customer {
 public:
  Customer(Stage& stage, World& world, Fleet& fleet, const Product& product);

  /// Does what comes next, through any process. It may wait.
  void take_a_turn();
  /// From now on it only answers waits.
  void calm_down() { is_calm_ = true; }
  /// It cancels the run if that is held.
  void lose_patience() { is_out_of_patience_ = true; }

 private:
  void steer(Process& process, const StoredRun& stored);
  void cancel(Process& process);
  void retry(Process& process);
  void send_event(Process& process, const std::string& token);

  Stage& stage_;
  World& world_;
  Fleet& fleet_;
  const Product& product_;
  Run& run_ = world_.new_run();
  std::vector<std::string> tokens_;
  bool has_started_ = false;
  bool is_calm_ = false;
  bool is_out_of_patience_ = false;
  /// How often it does these in a turn, in per cent.
  int cancels_ = stage_.chance(20) ? 20 : 0;
  int retries_ = stage_.chance(60) ? 70 : 0;
  int answers_ = 20 + stage_.below(80);
};

}  // namespace ebb::simulation::runs

// One life of one process, as the ledger's code experiences it: it can be frozen or killed at any wait.
#pragma once

#include <set>
#include <string>

#include "tests/simulation/stage.hpp"

namespace ebb::simulation {

inline constexpr Millis kLease{1000};
inline constexpr Millis kLongestFreeze = 3 * kLease;

/// How often each fault happens, per thousand occasions. Each seed has a mix of its own, in which some are
/// absent: a rare interplay of two faults is then not drowned by a third.
struct Weather {
  int crash = 0;
  int freeze = 0;
  int freeze_at_the_wire = 0;
  int store_fault = 0;
  int partner_fault = 0;
  int missing_handler = 0;
  int shutdown = 0;
};

class Machine final : public ledger::Environment {
 public:
  Machine(Stage& stage, const Weather& weather, std::string name);

  std::chrono::sys_time<std::chrono::microseconds> now() override { return stage_.now() + clock_error_; }
  Millis uptime() override { return stage_.uptime() + uptime_offset_; }
  std::uint64_t random() override { return stage_.random(); }
  /// Ends no sooner than a freeze. Once dead, it does not wait: what is left of the process only unwinds.
  void sleep(Millis length) override;

  /// An occasion for a crash or a freeze. Throws if the process is dead, so that it touches nothing more.
  void survive();
  void freeze();
  void kill() { dead_ = true; }

  bool is_dead() const { return dead_; }
  const std::string& name() const { return name_; }
  const Weather& weather() const { return weather_; }

  /// The ids under which it has joined the store.
  std::set<std::string> owners;
  /// The receipts that it sent after their tree was taken from it, and of which it has posted no news yet.
  std::set<std::string> unreported_sends;

 private:
  Stage& stage_;
  const Weather& weather_;
  std::string name_;
  Millis clock_error_;
  Millis uptime_offset_;
  Millis frozen_until_{};
  bool dead_ = false;
};

}  // namespace ebb::simulation

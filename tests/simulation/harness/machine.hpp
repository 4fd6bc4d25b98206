// One life of one process, as the ledger's code experiences it: it can be frozen or killed at any wait.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "tests/simulation/harness/stage.hpp"

namespace ebb::simulation {

inline constexpr Millis kLease{1000};
inline constexpr Millis kLongestFreeze = 3 * kLease;

/// How often each fault happens, per thousand occasions. Each seed has a mix of its own, in which some are
/// absent: a rare interplay of two faults is then not drowned by a third.
struct Weather {
  int crash = 0;
  int freeze = 0;
  int freeze_at_the_wire = 0;
  int queue_at_the_wire = 0;
  int store_fault = 0;
  int store_stall = 0;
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
  /// Ends no sooner than a freeze. It waits even once dead, or the worker would spin until it is stopped.
  void wait(io::Event& event, Millis longest) override;

  /// An occasion for a crash or a freeze. Throws if the process is dead, so that it touches nothing more.
  void survive();
  void throw_if_dead() const;
  void freeze();
  void kill() { dead_.set(); }
  void wait_for_death() { dead_.wait(); }
  /// A store has answered that it no longer has the owner.
  void note_fenced(const std::string& owner, std::string_view store);

  bool is_dead() const { return dead_.is_set(); }
  bool is_frozen() const { return stage_.uptime() < frozen_until_; }
  const std::string& name() const { return name_; }
  const Weather& weather() const { return weather_; }

  /// The ids under which it has joined the store.
  std::set<std::string> owners;
  /// Those that it knows to be fenced.
  std::set<std::string> fenced_owners;
  /// When it last posted late news of each tree.
  std::map<std::string, Tick> last_news;
  /// When each of its searches for conflicts read the list of trees.
  std::vector<Tick> searches;

 private:
  void sit_out_freeze();

  Stage& stage_;
  const Weather& weather_;
  std::string name_;
  Millis clock_error_;
  Millis uptime_offset_;
  Millis frozen_until_{};
  io::Event dead_;
};

}  // namespace ebb::simulation

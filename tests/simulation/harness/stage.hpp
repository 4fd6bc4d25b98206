// What every actor of one simulation shares: the time, the dice, and the record of what happened.
//
// All actors are fibers of one loop, and they wait only for each other or for this clock. So a seed decides
// everything, and a simulated second costs no real time.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/core.h>

#include "io/fiber.hpp"
#include "ledger/environment.hpp"

namespace ebb::simulation {

using ledger::Millis;

/// Orders all that happens, even within one millisecond.
using Tick = std::int64_t;

/// How often each kind of event happened.
using Tally = std::map<std::string, std::int64_t>;

struct Verdict {
  std::vector<std::string> broken_promises;
  Tally tally;
  /// Empty unless it was asked for.
  std::string story;
};

/// It is also the store's clock.
class Stage final : public ledger::Environment {
 public:
  Stage(std::uint64_t seed, bool tells_story) : seed_{seed}, dice_{seed}, tells_story_{tells_story} {}

  std::chrono::sys_time<std::chrono::microseconds> now() override;
  Millis uptime() override { return time_; }
  std::uint64_t random() override { return dice_(); }
  void sleep(Millis length) override;

  Tick tick() { return ++ticks_; }

  int below(int limit) { return static_cast<int>(dice_() % static_cast<unsigned>(limit)); }
  bool chance(int percent) { return below(100) < percent; }
  Millis up_to(Millis longest) { return Millis{below(static_cast<int>(longest.count()) + 1)}; }

  /// Faults happen only until calm() is called.
  bool fault(int per_thousand) { return stormy_ && below(1000) < per_thousand; }
  void calm() { stormy_ = false; }

  /// `action` must not wait.
  void after(Millis delay, std::function<void()> action);
  void spawn(std::function<void()> actor);
  /// Moves the clock from one waiting actor to the next, until none is left.
  void run();

  template <class... Args>
  void note(std::string_view event, fmt::format_string<Args...> detail, Args&&... args) {
    ++verdict_.tally[std::string{event}];
    if (tells_story_) tell(event, fmt::format(detail, std::forward<Args>(args)...));
  }
  void broken(std::string promise);
  Verdict take_verdict() { return std::move(verdict_); }

 private:
  void tell(std::string_view event, std::string_view detail);

  std::uint64_t seed_;
  std::mt19937_64 dice_;
  bool tells_story_;
  bool stormy_ = true;
  Millis time_{};
  Tick ticks_ = 0;
  std::multimap<Millis, std::function<void()>> agenda_;
  std::vector<io::Task> actors_;
  int unfinished_ = 0;
  Verdict verdict_;
};

}  // namespace ebb::simulation

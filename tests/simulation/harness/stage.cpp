#include "tests/simulation/harness/stage.hpp"

#include <cstdlib>

#include "io/sync.hpp"

namespace ebb::simulation {
namespace {

/// Enough turns of the loop for actors that wake one another in a chain.
constexpr int kTurnsToSettle = 3;
constexpr int kTurnsBeforeDeadlock = 1000;
constexpr Millis kLongestSimulation = std::chrono::minutes{10};

}  // namespace

std::chrono::sys_time<std::chrono::microseconds> Stage::now() {
  return std::chrono::sys_days{std::chrono::year{2030} / 1 / 1} + time_;
}

void Stage::sleep(Millis length) {
  io::Event woken;
  after(length, [&] { woken.set(); });
  woken.wait();
}

void Stage::after(Millis delay, std::function<void()> action) {
  agenda_.emplace(time_ + delay, std::move(action));
}

void Stage::spawn(std::function<void()> actor) {
  ++unfinished_;
  actors_.push_back(io::spawn([this, actor = std::move(actor)] {
    try {
      actor();
    } catch (const std::exception& error) {
      broken(fmt::format("an actor ended with an error: {}", error.what()));
    }
    --unfinished_;
  }));
}

void Stage::run() {
  for (int idle_turns = 0; unfinished_ > 0;) {
    io::yield();
    ++idle_turns;
    if (idle_turns > kTurnsBeforeDeadlock || time_ > kLongestSimulation) {
      // Fibers that wait for ever cannot be unwound.
      fmt::print(stderr, "{}seed {}: {} actors never end\n", verdict_.story, seed_, unfinished_);
      std::abort();
    }
    if (agenda_.empty()) continue;
    if (agenda_.begin()->first > time_ + Millis{5} && idle_turns < kTurnsToSettle) continue;
    const auto next = agenda_.extract(agenda_.begin());
    time_ = next.key();
    next.mapped()();
    idle_turns = 0;
  }
  actors_.clear();
}

void Stage::broken(std::string promise) {
  note("BROKEN", "{}", promise);
  verdict_.broken_promises.push_back(std::move(promise));
}

void Stage::tell(std::string_view event, std::string_view detail) {
  verdict_.story += fmt::format("{:>6} ms  {}: {}\n", time_.count(), event, detail);
}

}  // namespace ebb::simulation

// Where a replay may skip to, so that a wake costs the same however many turns or items went before.
// Outside a durable run, and in a collapsed region, these do nothing.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "kernel/journal.hpp"

namespace ebb::kernel {

/// For a loop at the current place. A checkpoint stays one turn behind, so the history always has a whole
/// turn to hold against a changed manifest.
class LoopCheckpoints {
 public:
  /// Skips to the loop's checkpoint, if it has one.
  LoopCheckpoints();

  std::int64_t first_turn() const { return first_turn_; }
  /// What the loop carried into that turn. Null for turn 0.
  const Value& state() const { return state_; }

  /// Call it before each turn's condition. `state` is all that the turn needs of the earlier ones.
  template <class State>
  void before_turn(std::int64_t turn, const State& state) {
    if (!place_) return;
    store_candidate();
    if (turn - latest_turn_ >= kTurnsApart) propose(turn, state());
  }

 private:
  static constexpr std::int64_t kTurnsApart = 8;
  struct Candidate {
    Value checkpoint;
    std::uint64_t visits;
  };

  void propose(std::int64_t turn, Value state);
  void store_candidate();

  JournalPlace* place_;
  std::string path_;
  std::uint64_t visits_before_ = 0;
  std::int64_t first_turn_ = 0;
  Value state_;
  std::int64_t latest_turn_ = 0;
  std::optional<Candidate> candidate_;
};

/// For a fan-out at the current place, whose items leave no result.
class FinishedItems {
 public:
  FinishedItems();

  bool contains(std::int64_t item) const;
  void add(std::int64_t item);
  /// Stores those that add() has not yet. A stored item is never replayed.
  void store();

 private:
  JournalPlace* place_;
  std::string path_;
  /// From the first of a run of items to one past its last.
  std::map<std::int64_t, std::int64_t> ranges_;
  std::vector<Passed> unstored_;
};

}  // namespace ebb::kernel

// The note of a run that has gone on with other steps than it began with. Should those fail on what it had
// recorded, the note is its way back.
#pragma once

#include <string>
#include <vector>

#include "modules/durable-local/journal/history.hpp"

namespace ebb::modules::durable_local {

inline constexpr std::string_view kChangedStepsPath = "changedSteps";

struct ChangedSteps {
  /// Empty if the history has no such note. Throws ERR_DURABLE_JOURNAL_CORRUPT.
  static ChangedSteps of(const History& history);
  Value encode() const;
  /// A run that returns to an earlier version, as when a release is rolled back, forgets those since.
  void move(const std::string& from, const std::string& to);

  /// The versions that it had before its present one, oldest first.
  std::vector<std::string> earlier{};
  /// The last one that it has gone back from, and why.
  std::string given_up{};
  std::string reason{};
};

}  // namespace ebb::modules::durable_local

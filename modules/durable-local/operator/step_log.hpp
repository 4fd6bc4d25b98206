// A run's entries as the steps that a person would name.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "modules/durable-local/journal/records.hpp"

namespace ebb::modules::durable_local {

/// One attempt at a call, or a decision of a step that calls nothing.
struct LoggedStep {
  /// Of the step: all its attempts have the same.
  std::string path;
  /// What it calls. Format 1 knows that only once the call has ended.
  std::string calls{};
  /// The field that was decided, such as `if` or `value`. Empty for a call.
  std::string decision{};
  std::int64_t attempt = 1;
  // As Recorded::at. Zero if that is not known.
  std::int64_t started_at = 0;
  std::int64_t ended_at = 0;
  std::optional<Value> inputs{};
  // Both are absent until it has ended.
  std::optional<Value> output{};
  std::optional<Value> error{};

  bool has_ended() const { return output || error; }
};

/// In the order in which they began. Those of format 1 have no times, and come first, by path. An entry that
/// cannot be read is a step with that error.
std::vector<LoggedStep> log_steps(const std::vector<Entry>& entries);

}  // namespace ebb::modules::durable_local

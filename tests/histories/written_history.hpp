// A history that a test writes by hand, for what is hard to bring about in a real run.
#pragma once

#include <string>
#include <vector>

#include "modules/durable-local/journal/history.hpp"

namespace ebb::modules::durable_local {

/// The verdict on a history for which misfit() has nothing.
inline constexpr const char* kFits = "fits";

/// One entry for each line, in the order they were made:
///
///   [-] PATH [call] [fails | refused | interrupted | JSON]
///
/// A path is inside `steps` unless it begins with `/`. A call is of `Run.Value 'ok'`. `fails` and `refused`
/// are errors with two codes. The JSON is the whole entry, by default `{"value": true}`.
struct WrittenHistory {
  explicit WrittenHistory(const std::vector<std::string>& lines);

  /// Without the times.
  History in_format_1() const;

  History history;
  /// The paths of the lines that begin with `-`, sorted.
  std::vector<std::string> marked;
};

}  // namespace ebb::modules::durable_local

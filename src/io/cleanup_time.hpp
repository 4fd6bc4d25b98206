// A little more time for cleaning up after work that was cancelled.
#pragma once

#include <chrono>
#include <optional>

#include "ebb/cancellation.hpp"

namespace ebb::io {

/// Gives a token that outlasts the caller's by at most `limit`. That time starts when the first clean-up
/// meets the cancellation, and all that follow it or nest inside it share it.
class [[nodiscard]] CleanupTime {
 public:
  CleanupTime(const CancellationToken& caller, std::chrono::milliseconds limit);
  const CancellationToken& token() const { return source_.token(); }

 private:
  CancellationSource source_;
  std::optional<CancellationCallback> on_cancel_;
};

}  // namespace ebb::io

// The context of a `finally`, which runs although its caller is cancelled.
#pragma once

#include <optional>

#include "ebb/context.hpp"
#include "io/cleanup_time.hpp"

namespace ebb::kernel {

inline constexpr std::chrono::seconds kLongestCancelledFinally{5};

/// Until the end of the block, the caller's cancellation reaches the current context only after 5 s.
/// In a durable run, nothing interrupts the calls of the current step from here on.
/// Throws a suspension in a durable run that cannot go on in this process.
class [[nodiscard]] FinallyScope {
 public:
  FinallyScope();

 private:
  std::optional<io::CleanupTime> time_;
  std::optional<ContextScope> scope_;
};

}  // namespace ebb::kernel

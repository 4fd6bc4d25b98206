// The `timeout` of one attempt at a step. In a durable run it is a stored deadline, which waits and restarts
// do not move.
#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string_view>

#include "kernel/journal.hpp"

namespace ebb::kernel {

class StepTimeout {
 public:
  /// Make it before the attempt's journaled_call(), whose write then carries the deadline. A limit of zero is
  /// none.
  StepTimeout(std::chrono::milliseconds limit, std::string_view step) : limit_{limit}, step_{step} {
    if (limit.count() > 0) fix_deadline();
  }

  /// Runs `call` on a context that is cancelled when the time is up, and turns that into ERR_STEP_TIMEOUT.
  /// Inside a change it leaves doubt, unless drivers speak for all that `call` did.
  Value call(const std::function<Value()>& call) const;

 private:
  void fix_deadline();
  Value call_before(WallTime deadline, const std::function<Value()>& call) const;
  Value call_within(std::chrono::milliseconds left, const std::function<Value()>& call) const;
  Error timed_out(std::exception_ptr cause) const;

  std::chrono::milliseconds limit_;
  std::string_view step_;
  std::optional<WallTime> deadline_;
};

}  // namespace ebb::kernel

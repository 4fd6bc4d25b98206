// The `retry` and `timeout` of a place that dispatches.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "ebb/config.hpp"

namespace ebb::kernel {

/// True in the `data` of an error that came after its call had succeeded. No step repeats such a call.
inline constexpr std::string_view kAlreadyApplied = "alreadyApplied";

class RetryPolicy {
 public:
  /// From a RetryPolicy fragment, or a bare number of attempts. An absent one never retries.
  explicit RetryPolicy(const Config& config = {});

  /// Attempts after the first.
  std::int64_t retries() const { return retries_; }
  /// False for `nonRetryable`, cancellation, suspension, a broken contract, an unknown outcome of an action
  /// and a partial rollback. Doubt as such is the caller's to judge.
  bool may_retry(const Error& error) const;
  /// The wait after `failures` failed attempts, counted from 1: before and after jitter.
  std::chrono::milliseconds backoff(std::int64_t failures) const;
  std::chrono::milliseconds delay(std::int64_t failures) const;

 private:
  std::int64_t retries_;
  std::chrono::milliseconds initial_delay_;
  std::chrono::milliseconds max_delay_;
  double factor_;
  bool jitter_;
  std::vector<std::string> non_retryable_;
};

/// Runs `call` on a context that is cancelled after `limit`, and turns that cancellation into
/// ERR_STEP_TIMEOUT. A limit of zero is none. Inside a change it leaves doubt, unless drivers speak for all
/// that `call` did.
Value call_with_timeout(std::chrono::milliseconds limit, std::string_view step,
                        const std::function<Value()>& call);

}  // namespace ebb::kernel

// The `retry` of a place that dispatches.
#pragma once

#include <chrono>
#include <cstdint>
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
  /// True if `nonRetryable` names it.
  bool forbids(const Error& error) const;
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

/// True if another attempt could make an action's change twice.
bool left_a_change_unsettled(const Error& error);

}  // namespace ebb::kernel

#include "kernel/retry.hpp"

#include <algorithm>
#include <cmath>

#include "kernel/failure.hpp"
#include "value/random.hpp"

namespace ebb::kernel {
namespace {

using std::chrono::milliseconds;

// Another attempt would end in the same way.
constexpr std::array<std::string_view, 5> kNeverRetried{kCancelledCode, kSuspendedCode, "ERR_INPUT_INVALID",
                                                        "ERR_OUTPUT_INVALID", "ERR_RESOURCE_NOT_INVOKABLE"};

}  // namespace

bool left_a_change_unsettled(const Error& error) {
  if (error.code() == "EFFECT_OUTCOME_AMBIGUOUS" || error.code() == "EFFECT_ROLLBACK_PARTIAL") return true;
  return error.cause() && left_a_change_unsettled(Error::from(error.cause()));
}

RetryPolicy::RetryPolicy(const Config& config)
    : retries_{config.is_map() ? config["attempts"].integer() : config.integer()},
      initial_delay_{config["initialDelay"].duration(config["delay"].duration(milliseconds{250}))},
      max_delay_{config["maxDelay"].duration(milliseconds{32'000})},
      factor_{config["factor"].number(2)},
      jitter_{config["jitter"].text("full") == "full"} {
  for (const Config& code : config["nonRetryable"].items()) non_retryable_.push_back(code.text());
}

bool RetryPolicy::may_retry(const Error& error) const {
  return std::ranges::find(kNeverRetried, error.code()) == kNeverRetried.end() && !forbids(error) &&
         !left_a_change_unsettled(error);
}

bool RetryPolicy::forbids(const Error& error) const {
  return std::ranges::find(non_retryable_, visible_code(error)) != non_retryable_.end();
}

milliseconds RetryPolicy::backoff(std::int64_t failures) const {
  if (initial_delay_.count() == 0) return {};
  const auto grown = initial_delay_ * std::pow(factor_, failures - 1);
  return grown < max_delay_ ? std::chrono::round<milliseconds>(grown) : max_delay_;
}

milliseconds RetryPolicy::delay(std::int64_t failures) const {
  const milliseconds longest = backoff(failures);
  return jitter_ ? milliseconds(random_uint64() % (longest.count() + 1)) : longest;
}

}  // namespace ebb::kernel

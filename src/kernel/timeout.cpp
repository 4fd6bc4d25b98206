#include "kernel/timeout.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "context/reporting.hpp"
#include "kernel/failure.hpp"

namespace ebb::kernel {
namespace {

/// What a timer cuts short is recorded only if the deadline has passed by the journal's clock too.
constexpr std::chrono::milliseconds kUntilTheJournalAgrees{2};

/// The step's later attempts begin from this place too, and have deadlines of their own.
class [[nodiscard]] DeadlineScope {
 public:
  DeadlineScope(JournalPlace& place, WallTime deadline)
      : place_{place}, on_calls_{place.on_calls}, on_waits_{place.on_waits} {
    for (Limits* limits : {&place.on_calls, &place.on_waits})
      limits->deadline = std::min(limits->deadline.value_or(deadline), deadline);
  }
  DeadlineScope(const DeadlineScope&) = delete;
  DeadlineScope& operator=(const DeadlineScope&) = delete;
  ~DeadlineScope() {
    place_.on_calls = on_calls_;
    place_.on_waits = on_waits_;
  }

 private:
  JournalPlace& place_;
  Limits on_calls_;
  Limits on_waits_;
};

}  // namespace

void StepTimeout::fix_deadline() {
  JournalPlace* place = JournalPlace::current();
  if (!place || place->collapsed) return;
  const std::string path = place->next("~deadline");
  const std::optional<Value> stored = place->journal.recorded(path);
  // A call that left no trace is made anew, and its time with it.
  if (stored && place->journal.has_progress(*place)) {
    deadline_ = WallTime{std::chrono::milliseconds{stored->as_int()}};
    return;
  }
  const WallTime deadline = std::min(place->journal.time().now, WallTime::max() - limit_) + limit_;
  place->journal.note(path, deadline.time_since_epoch().count(), {});
  deadline_ = deadline;
}

Value StepTimeout::call(const std::function<Value()>& call) const {
  if (limit_.count() <= 0) return call();
  return deadline_ ? call_before(*deadline_, call) : call_within(limit_, call);
}

Value StepTimeout::call_before(WallTime deadline, const std::function<Value()>& call) const {
  JournalPlace& place = *JournalPlace::current();
  const DeadlineScope timed{place, deadline};
  try {
    place.admit_call();
    // Cutting short the settling of an action would leave a `retry` to send it a second time.
    const auto left = place.journal.resumes_an_action() ? limit_ : deadline - place.journal.time().now;
    return left.count() > 0 ? call_within(left + kUntilTheJournalAgrees, call) : call();
  } catch (const Error& error) {
    const bool is_own =
        is_interruption(error) && error.data()[kInterruptedBy] == deadline.time_since_epoch().count();
    if (!is_own) throw;
    throw timed_out(std::current_exception());
  }
}

Value StepTimeout::call_within(std::chrono::milliseconds left, const std::function<Value()>& call) const {
  const StepEvidence evidence;
  const InvokeContext& caller = InvokeContext::current();
  const CancellationSource timer{caller.cancellation()};
  timer.cancel_after(left, "The step timed out");
  try {
    const ContextScope scope{caller.with_cancellation(timer.token())};
    return call();
  } catch (...) {
    if (!timer.token().is_cancelled() || caller.cancellation().is_cancelled()) throw;
    const std::exception_ptr thrown = std::current_exception();
    if (evidence.get()) evidence.get()->doubt_unreported_work(thrown);
    const Error error = Error::from(thrown);
    if (error.code() != kCancelledCode || is_interruption(error)) throw;
    throw timed_out(thrown);
  }
}

Error StepTimeout::timed_out(std::exception_ptr cause) const {
  return {"ERR_STEP_TIMEOUT",
          fmt::format("step '{}' exceeded its timeout of {}ms and was cancelled", step_, limit_.count()),
          {.data = Map{{"step", step_}, {"timeout", limit_.count()}}, .cause = std::move(cause)}};
}

}  // namespace ebb::kernel

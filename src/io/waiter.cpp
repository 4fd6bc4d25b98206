#include "io/waiter.hpp"

#include "io/coroutine.hpp"
#include "io/loop.hpp"

namespace ebb::io {

Waiter::Waiter() : fiber_{Coroutine::current()}, loop_{Loop::current()} {
  if (!fiber_) thread_.emplace();
}

bool Waiter::wait(Deadline deadline, const CancellationToken& cancellation) {
  std::optional<CancellationCallback> on_cancel;
  if (cancellation.can_be_cancelled()) on_cancel.emplace(cancellation, [this] { interrupt(); });

  // A fiber suspends even if its wait has already ended, because end() has scheduled it.
  if (!fiber_) {
    block_thread(deadline);
  } else if (deadline == kNoDeadline) {
    fiber_->suspend();
  } else {
    const Loop::Timer timer{*loop_, deadline, *this};
    fiber_->suspend();
  }
  return state_ == State::Woken;
}

bool Waiter::end(State outcome) {
  State expected = State::Waiting;
  if (!state_.compare_exchange_strong(expected, outcome)) return false;
  if (fiber_) {
    loop_->schedule(*fiber_);
  } else {
    const std::lock_guard lock{thread_->mutex};
    thread_->resumed = true;
    thread_->condition.notify_one();
  }
  return true;
}

void Waiter::block_thread(Deadline deadline) {
  const auto resumed = [this] { return thread_->resumed; };
  std::unique_lock lock{thread_->mutex};
  if (deadline != kNoDeadline && !thread_->condition.wait_until(lock, deadline, resumed)) {
    lock.unlock();
    interrupt();
    lock.lock();
  }
  thread_->condition.wait(lock, resumed);
}

}  // namespace ebb::io

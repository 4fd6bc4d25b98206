// Fibers: functions that may block without blocking their thread.
//
// A fiber stays on the loop where it began and runs until it waits. Every wait in this folder also works on
// a plain thread, which it then blocks. A wait that is given a token throws Error ERR_INVOKE_CANCELLED when
// it is cancelled; without one it cannot be cancelled. A wait whose deadline passes returns false.
//
// Never wait while holding a std::mutex: another fiber of the same thread may want it.
#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <thread>

#include "ebb/cancellation.hpp"
#include "io/clock.hpp"

namespace ebb::io {

struct TaskState;

/// A running function. Destroying or overwriting the handle waits for it, unless it was detached.
/// An exception that nobody takes with join() is reported on stderr by its code.
class [[nodiscard]] Task {
 public:
  Task() = default;
  explicit Task(std::shared_ptr<TaskState> state, std::thread thread = {});
  Task(Task&&) noexcept = default;
  Task& operator=(Task&& other) noexcept;
  ~Task();

  bool joinable() const { return state_ != nullptr; }
  /// Waits until the function has returned and its captures are destroyed, and rethrows what it threw.
  /// Leaves the handle empty; does nothing if it already is.
  void join();
  /// Waits for the same without taking the outcome.
  bool wait_until(Deadline deadline, const CancellationToken& cancellation = {}) const;
  /// Lets the function run on without a handle. Its LoopGroup still waits for it before it stops.
  void detach();

 private:
  void release() noexcept;

  std::shared_ptr<TaskState> state_;
  std::thread thread_;
};

/// Starts `work` on the caller's loop once the caller waits; from a plain thread, on a new thread.
/// Throws ERR_OUT_OF_STACKS if the system refuses another stack.
Task spawn(std::function<void()> work);
/// The same on loop `index % loop_count()` of the caller's group.
Task spawn_on(std::size_t index, std::function<void()> work);

bool on_fiber();
/// Tells the calling fiber from all others that are running. Null on a plain thread.
const void* fiber_id();
/// The size of the caller's group, and the caller's place in it. On a plain thread, 1 and 0.
std::size_t loop_count();
std::size_t loop_index();

/// Lets the loop serve its sockets, timers and other fibers.
void yield();
void sleep_until(Deadline deadline, const CancellationToken& cancellation = {});
void sleep_for(std::chrono::milliseconds delay, const CancellationToken& cancellation = {});
/// A sleep that does not throw: true as soon as the token is cancelled, false at the deadline.
bool wait_for_cancellation(const CancellationToken& cancellation, Deadline deadline = kNoDeadline);

/// Runs `call` on a helper thread of the caller's group, waits, and rethrows what it threw. The call sees
/// the caller's `fiber_local`. On a plain thread it simply calls.
void run_blocking(const std::function<void()>& call);

/// The one slot that each fiber, and each plain thread, has to itself. It starts as null.
/// src/context keeps the ambient context here.
extern constinit thread_local const void* fiber_local;

/// True if less than a quarter of a fiber's stack (256 KiB) is left, on a fiber or a thread.
bool stack_nearly_exhausted();

}  // namespace ebb::io

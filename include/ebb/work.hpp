// How a controller waits, blocks, and changes the outside world. All of it also works on a plain thread.
#pragma once

#include <chrono>
#include <functional>
#include <memory>

#include "ebb/error.hpp"

namespace ebb {

/// Lets other calls run meanwhile. Throws ERR_INVOKE_CANCELLED when the current context is cancelled.
void sleep_for(std::chrono::milliseconds delay);

/// Runs `call` on a thread that may block, with the current context, and rethrows what it threw. It always
/// waits for `call` to end, so a long one should watch for cancellation itself.
void run_blocking(const std::function<void()>& call);

/// A lock that may be held across a wait, which a std::mutex may not. It is not recursive, and works with
/// std::lock_guard and std::unique_lock.
class Mutex {
 public:
  Mutex();
  ~Mutex();

  /// Throws ERR_INVOKE_CANCELLED if it has to wait and the current context is cancelled.
  void lock();
  void unlock();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// By throwing this, the code inside attempt_change() gives its word that it changed nothing.
class NothingChangedError : public Error {
 public:
  using Error::Error;
};

/// Runs code that changes the outside world, and tells the action around it what came of that. A return
/// marks the change as applied. Any exception but a NothingChangedError leaves it in doubt, and all pass on.
///
/// Throws ERR_INVOKE_CANCELLED without running `change` if the current context is cancelled, or if this
/// process has lost the right to send. So wait for a lock or a thread first, and call this last.
void attempt_change(const std::function<void()>& change);

/// False for the errors by which a durable run parks or is interrupted. Whoever catches what another
/// resource threw must throw those on.
bool may_be_handled(const Error& error);

}  // namespace ebb

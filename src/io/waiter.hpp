// One wait of one fiber or thread: what every blocking call in src/io comes down to.
#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <optional>

#include "ebb/cancellation.hpp"
#include "io/clock.hpp"

namespace ebb::io {

class Coroutine;
class Loop;

/// Made by the one who will wait, and used once. Whoever made it known to a waker must call wait(), and
/// must withdraw it afterwards.
class Waiter {
 public:
  Waiter();

  /// True if wake() ended the wait, even before it began.
  bool wait(Deadline deadline, const CancellationToken& cancellation);
  /// Any thread may call these. False if the wait had already ended.
  bool wake() { return end(State::Woken); }
  bool interrupt() { return end(State::Interrupted); }

 private:
  enum class State { Waiting, Woken, Interrupted };
  struct BlockedThread {
    std::mutex mutex;
    std::condition_variable condition;
    bool resumed;
  };

  bool end(State outcome);
  void block_thread(Deadline deadline);

  std::atomic<State> state_{State::Waiting};
  Coroutine* fiber_;
  Loop* loop_;
  std::optional<BlockedThread> thread_;
};

}  // namespace ebb::io

// Locks and signals that suspend a fiber or block a plain thread. They work across loops and threads.
//
// Waiters are served in the order in which they came. Waking any number of fibers of one loop costs at most
// one system call. For cancellation and deadlines see io/fiber.hpp.
#pragma once

#include <cstddef>
#include <mutex>

#include "ebb/cancellation.hpp"
#include "io/clock.hpp"

namespace ebb::io {

/// The waiters of one of the classes below. The owner's mutex guards it.
class WaitQueue {
 public:
  WaitQueue() = default;
  WaitQueue(const WaitQueue&) = delete;
  WaitQueue& operator=(const WaitQueue&) = delete;

  /// Releases `lock` while it waits. True if woken; false if cancelled or past the deadline.
  bool wait(std::unique_lock<std::mutex>& lock, Deadline deadline, const CancellationToken& cancellation);
  /// False if nobody was waiting.
  bool wake_one();
  void wake_all();

 private:
  struct Entry;
  void unlink(Entry& entry);

  Entry* first_ = nullptr;
  Entry* last_ = nullptr;
};

class Semaphore {
 public:
  explicit Semaphore(std::size_t permits = 0) : permits_{permits} {}

  void acquire(const CancellationToken& cancellation = {}) { acquire_until(kNoDeadline, cancellation); }
  bool acquire_until(Deadline deadline, const CancellationToken& cancellation = {});
  bool try_acquire();
  void release(std::size_t permits = 1);

 private:
  std::mutex mutex_;
  std::size_t permits_;
  WaitQueue waiters_;
};

/// A lock that may be held across a wait; for anything shorter a std::mutex is faster. It is not recursive,
/// and works with std::lock_guard and std::unique_lock.
class Mutex {
 public:
  void lock(const CancellationToken& cancellation = {}) { permit_.acquire(cancellation); }
  bool lock_until(Deadline deadline, const CancellationToken& cancellation = {}) {
    return permit_.acquire_until(deadline, cancellation);
  }
  bool try_lock() { return permit_.try_acquire(); }
  void unlock() { permit_.release(); }

 private:
  Semaphore permit_{1};
};

/// Works with a std::unique_lock of a Mutex or of a std::mutex. The lock is held again whenever a wait
/// returns or throws.
class ConditionVariable {
 public:
  /// Waits for one notification. False if the deadline came first.
  template <class Lock>
  bool wait_until(Lock& lock, Deadline deadline, const CancellationToken& cancellation = {}) {
    std::unique_lock own_lock{mutex_};
    lock.unlock();
    const bool notified = waiters_.wait(own_lock, deadline, cancellation);
    own_lock.unlock();
    lock.lock();
    if (!notified) cancellation.throw_if_cancelled();
    return notified;
  }

  /// Waits until `ready()` holds or the deadline passes, and returns `ready()`.
  template <class Lock, std::predicate Ready>
  bool wait_until(Lock& lock, Deadline deadline, Ready ready, const CancellationToken& cancellation = {}) {
    while (!ready()) {
      if (!wait_until(lock, deadline, cancellation)) return ready();
    }
    return true;
  }

  template <class Lock, std::predicate Ready>
  void wait(Lock& lock, Ready ready, const CancellationToken& cancellation = {}) {
    wait_until(lock, kNoDeadline, ready, cancellation);
  }

  void notify_one();
  void notify_all();

 private:
  std::mutex mutex_;
  WaitQueue waiters_;
};

/// A flag that stays set until it is reset. A waiter may destroy it as soon as its wait returns.
class Event {
 public:
  void set();
  void reset();
  bool is_set() const;
  void wait(const CancellationToken& cancellation = {}) { wait_until(kNoDeadline, cancellation); }
  bool wait_until(Deadline deadline, const CancellationToken& cancellation = {});

 private:
  mutable std::mutex mutex_;
  bool set_ = false;
  WaitQueue waiters_;
};

/// Counts work under way. A waiter may destroy it as soon as its wait returns.
class WaitGroup {
 public:
  void add(std::size_t count = 1);
  void done();
  std::size_t count() const;
  /// Waits until the count is zero.
  void wait(const CancellationToken& cancellation = {}) { wait_until(kNoDeadline, cancellation); }
  bool wait_until(Deadline deadline, const CancellationToken& cancellation = {});

 private:
  mutable std::mutex mutex_;
  std::size_t count_ = 0;
  WaitQueue waiters_;
};

}  // namespace ebb::io

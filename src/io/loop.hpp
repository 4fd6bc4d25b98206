// One thread that runs fibers, and sleeps in epoll when none is ready. Only src/io calls it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "io/clock.hpp"
#include "io/descriptor.hpp"

namespace ebb::io {

class Coroutine;
class LoopGroup;
class Waiter;

/// Told of a descriptor's epoll events. It runs between fibers, and must not wait.
class EventSink {
 public:
  virtual void on_events(std::uint32_t events) = 0;

 protected:
  ~EventSink() = default;
};

class Loop {
  using Timers = std::multimap<Deadline, Waiter*>;

 public:
  /// Interrupts a waiter of this loop at a deadline, unless destroyed first. Costs no system call.
  class Timer {
   public:
    Timer(Loop& loop, Deadline deadline, Waiter& waiter)
        : timers_{loop.timers_}, entry_{timers_.emplace_hint(timers_.end(), deadline, &waiter)} {}
    ~Timer() { timers_.erase(entry_); }
    Timer(const Timer&) = delete;
    Timer& operator=(const Timer&) = delete;

   private:
    Timers& timers_;
    Timers::iterator entry_;
  };

  Loop(LoopGroup& group, std::size_t index);
  /// No fiber may be left.
  ~Loop();

  /// The loop whose thread is calling, or null.
  static Loop* current();
  LoopGroup& group() const { return group_; }
  std::size_t index() const { return index_; }

  // Any thread may call these two.
  /// `body` must not throw.
  void start_fiber(std::function<void()> body);
  void schedule(Coroutine& fiber);

  // Only the loop's own thread may call these two.
  /// Returns 0, or the errno of epoll_ctl.
  int watch(int fd, std::uint32_t events, EventSink& sink);
  void unwatch(int fd);

 private:
  void start_thread();
  void wake_thread();
  void run();
  bool collect_ready_fibers();
  Deadline drop_unused_spares();
  int poll_timeout(Deadline latest) const;
  void poll(int timeout);
  void expire_timers();
  void retire(Coroutine* fiber);

  LoopGroup& group_;
  const std::size_t index_;
  Descriptor epoll_;
  Descriptor wake_up_;
  std::thread thread_;

  std::vector<Coroutine*> ready_;
  Timers timers_;

  std::mutex mutex_;  // guards the rest
  std::vector<Coroutine*> inbox_;
  std::vector<std::unique_ptr<Coroutine>> spare_fibers_;
  /// How many of those, from the first on, no fiber has needed since spares were last dropped.
  std::size_t unused_spares_ = 0;
  Deadline next_drop_{};
  bool sleeping_ = false;
  bool stopping_ = false;
};

}  // namespace ebb::io

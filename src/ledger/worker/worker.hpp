// Finishes what callers could not: unknown outcomes, incomplete rollbacks, queued actions, and the boundaries
// of lost owners.
#pragma once

#include <atomic>
#include <cstddef>
#include <list>

#include "io/fiber.hpp"
#include "io/sync.hpp"
#include "ledger/worker/finder.hpp"

namespace ebb::ledger {

struct WorkerLimits {
  /// How many trees it works on at once.
  std::size_t concurrency = 16;
  /// How many more it may have in hand, whose calls are slow and so no longer count against that.
  std::size_t slow = 0;
};

class Worker {
 public:
  explicit Worker(Core& core, WorkerLimits limits = {}) : core_{core}, limits_{limits}, finder_{core} {}
  /// Stops, and waits for the units in hand.
  ~Worker();

  /// Works until stopped, on fibers if the caller is on one and else on threads. Outlasts any failure.
  void start();
  /// No unit starts after this. Any thread may call it.
  void stop();

  /// Stops once it has visited all that is due, or after `limit`, and waits for that.
  void finish(Millis limit);

  /// Instead of start(): takes what is due, visits each tree in turn, and returns how many. Throws if the
  /// store fails.
  std::size_t pass();
  /// Applies the retention to one batch of trees. True if more are waiting.
  bool prune();

 private:
  struct InHand {
    Millis since{};
    std::atomic<bool> has_ended = false;
    io::Task task{};
  };

  void run();
  void apply_history();
  /// True if more may be due at once.
  bool dispatch();
  Places free_places();
  void begin(Job job);
  void work_on(const Job& job) noexcept;

  Core& core_;
  WorkerLimits limits_;
  JobFinder finder_;
  CancellationSource stopping_;
  /// No further pass over the history begins.
  CancellationSource ending_{stopping_.token()};
  std::atomic<bool> finishing_ = false;
  Millis next_pruning_{};
  std::size_t next_loop_ = 0;

  io::Event woken_;
  /// The job that brings this to zero wakes the loop.
  std::atomic<std::ptrdiff_t> ends_awaited_ = 0;
  std::list<InHand> in_hand_;
  io::Task task_;
  io::Task history_task_;
};

}  // namespace ebb::ledger

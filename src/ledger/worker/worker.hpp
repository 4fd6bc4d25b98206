// Finishes what callers could not: unknown outcomes, incomplete rollbacks, and the boundaries of lost owners.
#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "io/fiber.hpp"
#include "io/sync.hpp"
#include "ledger/owner/core.hpp"

namespace ebb::ledger {

class Worker {
 public:
  /// It has at most `concurrency` trees in hand.
  explicit Worker(Core& core, std::size_t concurrency = 16) : core_{core}, concurrency_{concurrency} {}
  /// Stops, and waits for the units in hand.
  ~Worker();

  /// Works until stopped, on fibers if the caller is on one and else on threads. Outlasts any failure of the
  /// store.
  void start();
  /// No unit starts after this. Any thread may call it.
  void stop() const { stopping_.cancel("The worker is stopping"); }

  /// Waits until it has tended all that is due, but stops it after `limit`.
  void drain(Millis limit);

  /// Instead of start(): takes what is due, tends each tree in turn, and returns how many. Throws if the
  /// store fails.
  std::size_t pass();
  /// Applies the retention to one batch of trees. True if more are waiting.
  bool prune();

  /// How many receipts await each handler, as `id@version`, that this process lacks. It reads at most `limit`
  /// trees.
  std::map<std::string, std::size_t> missing_handlers(std::size_t limit);

 private:
  struct Job {
    std::string tree;
    /// Otherwise it is in this process's owned.
    bool claimed;
  };

  void run();
  /// True if more may be due at once.
  bool dispatch();
  std::vector<Job> find_jobs(std::size_t limit);
  void work_on(const Job& job) noexcept;

  Core& core_;
  std::size_t concurrency_;
  CancellationSource stopping_;
  CancellationSource ending_{stopping_.token()};  // by stop() or drain()
  Millis next_search_for_strays_{};
  Millis next_pruning_{};
  std::size_t next_loop_ = 0;

  std::mutex mutex_;
  io::ConditionVariable job_ended_;
  std::ptrdiff_t in_hand_ = 0;  // a job may end before it is counted
  std::vector<io::Task> jobs_;
  io::Task task_;
};

}  // namespace ebb::ledger

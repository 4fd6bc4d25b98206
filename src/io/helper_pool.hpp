// Threads for calls that would block a loop. Internal to src/io: use run_blocking().
#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace ebb::io {

/// Starts threads as they are needed, up to a limit past which jobs queue, and joins them when destroyed.
class HelperPool {
 public:
  ~HelperPool();

  /// `job` must not throw.
  void post(std::function<void()> job);

 private:
  static constexpr std::size_t kMaxThreads = 64;

  void serve();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::function<void()>> jobs_;
  std::vector<std::thread> threads_;
  std::size_t idle_threads_ = 0;
  bool stopping_ = false;
};

}  // namespace ebb::io

// Lets concurrent callers share commits: whatever arrives during one commit goes into the next.
//
// One commit runs at a time, and never on an event loop. No caller returns before its own has ended.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <span>
#include <thread>
#include <vector>

#include "ebb/error.hpp"
#include "io/fiber.hpp"
#include "io/spin.hpp"
#include "io/sync.hpp"

namespace ebb::ledger {

template <class Job>
class GroupCommit {
 public:
  /// Applies all of the jobs or none.
  using Commit = std::function<void(std::span<Job* const>)>;
  /// True if the error may be one job's fault. Each job is then tried alone, so that the others get through.
  using BlamesAJob = bool (*)(const Error&);

  GroupCommit(Commit commit, BlamesAJob blames_a_job)
      : commit_{std::move(commit)}, blames_a_job_{blames_a_job}, thread_{[this] { serve(); }} {}
  GroupCommit(const GroupCommit&) = delete;
  GroupCommit& operator=(const GroupCommit&) = delete;

  ~GroupCommit() {
    {
      const std::lock_guard lock{mutex_};
      stopping_ = true;
    }
    wanted_.notify_one();
    thread_.join();
  }

  /// Waits until the job is durable, or throws what its commit threw.
  void submit(Job& job, std::size_t bytes = 0) {
    Caller caller{&job, bytes};
    std::unique_lock lock{mutex_};
    // A plain thread that finds nobody ahead of it saves two hand-overs by committing for itself.
    const bool leads = !io::on_fiber() && !committing_ && queue_.empty();
    queue_.push_back(&caller);
    if (leads) commit_next(lock);
    const bool needs_thread = !committing_ && !queue_.empty();
    lock.unlock();
    // The loop's other fibers that are ready often have a write too, which then shares this commit.
    if (needs_thread && io::on_fiber()) io::yield();
    ++submitted_;
    if (needs_thread) wanted_.notify_one();
    caller.done.wait();
    if (caller.failure) std::rethrow_exception(caller.failure);
  }

 private:
  static constexpr std::chrono::microseconds kSpin{150};
  static constexpr std::size_t kBatchJobs = 1024;
  static constexpr std::size_t kBatchBytes = std::size_t{4} << 20;

  struct Caller {
    Job* job;
    std::size_t bytes;
    std::exception_ptr failure{};
    io::Event done{};
  };

  void serve() {
    std::unique_lock lock{mutex_};
    for (;;) {
      wanted_.wait(lock, [this] { return stopping_ || (!committing_ && !queue_.empty()); });
      if (stopping_) return;
      if (commit_next(lock) > 1 || !queue_.empty()) continue;
      // A lone caller is often back with its next write sooner than this thread could sleep and wake.
      const std::size_t seen = submitted_;
      lock.unlock();
      io::spin_until(kSpin, [&] { return submitted_ != seen; });
      lock.lock();
    }
  }

  /// Returns how many jobs it took.
  std::size_t commit_next(std::unique_lock<std::mutex>& lock) {
    std::vector<Caller*> batch;
    for (std::size_t bytes = 0; !queue_.empty() && batch.size() < kBatchJobs && bytes < kBatchBytes;) {
      bytes += queue_.front()->bytes;
      batch.push_back(queue_.front());
      queue_.pop_front();
    }
    committing_ = true;
    lock.unlock();
    commit(batch);
    for (Caller* caller : batch) caller->done.set();
    lock.lock();
    committing_ = false;
    return batch.size();
  }

  void commit(std::span<Caller* const> batch) {
    try {
      std::vector<Job*> jobs;
      jobs.reserve(batch.size());
      for (const Caller* caller : batch) jobs.push_back(caller->job);
      commit_(jobs);
    } catch (...) {
      const std::exception_ptr failure = std::current_exception();
      if (batch.size() > 1 && blames_a_job_(Error::from(failure))) {
        for (Caller* const& caller : batch) commit({&caller, 1});
      } else {
        for (Caller* caller : batch) caller->failure = failure;
      }
    }
  }

  Commit commit_;
  BlamesAJob blames_a_job_;
  std::mutex mutex_;
  std::condition_variable wanted_;
  std::deque<Caller*> queue_;
  std::atomic<std::size_t> submitted_ = 0;
  bool committing_ = false;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace ebb::ledger

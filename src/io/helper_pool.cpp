#include "io/helper_pool.hpp"

#include <utility>

namespace ebb::io {

HelperPool::~HelperPool() {
  {
    const std::lock_guard lock{mutex_};
    stopping_ = true;
  }
  changed_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void HelperPool::post(std::function<void()> job) {
  {
    const std::lock_guard lock{mutex_};
    if (jobs_.size() >= idle_threads_ && threads_.size() < kMaxThreads) {
      threads_.emplace_back([this] { serve(); });
      ++idle_threads_;
    }
    jobs_.push_back(std::move(job));
  }
  changed_.notify_one();
}

void HelperPool::serve() {
  std::unique_lock lock{mutex_};
  while (true) {
    changed_.wait(lock, [this] { return stopping_ || !jobs_.empty(); });
    if (jobs_.empty()) return;
    const std::function<void()> job = std::move(jobs_.front());
    jobs_.pop_front();
    --idle_threads_;
    lock.unlock();
    job();
    lock.lock();
    ++idle_threads_;
  }
}

}  // namespace ebb::io

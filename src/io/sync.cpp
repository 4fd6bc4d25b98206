#include "io/sync.hpp"

#include "io/waiter.hpp"

namespace ebb::io {

struct WaitQueue::Entry {
  Waiter waiter;
  Entry* previous = nullptr;
  Entry* next = nullptr;
  bool linked = true;
};

bool WaitQueue::wait(std::unique_lock<std::mutex>& lock, Deadline deadline,
                     const CancellationToken& cancellation) {
  Entry entry;
  entry.previous = last_;
  (last_ ? last_->next : first_) = &entry;
  last_ = &entry;

  lock.unlock();
  const bool woken = entry.waiter.wait(deadline, cancellation);
  lock.lock();
  if (entry.linked) unlink(entry);
  return woken;
}

bool WaitQueue::wake_one() {
  while (Entry* entry = first_) {
    unlink(*entry);
    if (entry->waiter.wake()) return true;
  }
  return false;
}

void WaitQueue::wake_all() {
  while (first_) wake_one();
}

void WaitQueue::unlink(Entry& entry) {
  (entry.previous ? entry.previous->next : first_) = entry.next;
  (entry.next ? entry.next->previous : last_) = entry.previous;
  entry.linked = false;
}

bool Semaphore::acquire_until(Deadline deadline, const CancellationToken& cancellation) {
  std::unique_lock lock{mutex_};
  if (permits_ > 0) {
    --permits_;
    return true;
  }
  // release() hands its permit straight to the waiter that it wakes.
  if (waiters_.wait(lock, deadline, cancellation)) return true;
  cancellation.throw_if_cancelled();
  return false;
}

bool Semaphore::try_acquire() {
  const std::lock_guard lock{mutex_};
  if (permits_ == 0) return false;
  --permits_;
  return true;
}

void Semaphore::release(std::size_t permits) {
  const std::lock_guard lock{mutex_};
  while (permits > 0 && waiters_.wake_one()) --permits;
  permits_ += permits;
}

void ConditionVariable::notify_one() {
  const std::lock_guard lock{mutex_};
  waiters_.wake_one();
}

void ConditionVariable::notify_all() {
  const std::lock_guard lock{mutex_};
  waiters_.wake_all();
}

void Event::set() {
  const std::lock_guard lock{mutex_};
  set_ = true;
  waiters_.wake_all();
}

void Event::reset() {
  const std::lock_guard lock{mutex_};
  set_ = false;
}

bool Event::is_set() const {
  const std::lock_guard lock{mutex_};
  return set_;
}

bool Event::wait_until(Deadline deadline, const CancellationToken& cancellation) {
  std::unique_lock lock{mutex_};
  if (set_ || waiters_.wait(lock, deadline, cancellation)) return true;
  cancellation.throw_if_cancelled();
  return false;
}

void WaitGroup::add(std::size_t count) {
  const std::lock_guard lock{mutex_};
  count_ += count;
}

void WaitGroup::done() {
  const std::lock_guard lock{mutex_};
  if (--count_ == 0) waiters_.wake_all();
}

std::size_t WaitGroup::count() const {
  const std::lock_guard lock{mutex_};
  return count_;
}

bool WaitGroup::wait_until(Deadline deadline, const CancellationToken& cancellation) {
  std::unique_lock lock{mutex_};
  if (count_ == 0 || waiters_.wait(lock, deadline, cancellation)) return true;
  cancellation.throw_if_cancelled();
  return false;
}

}  // namespace ebb::io

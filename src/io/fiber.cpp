#include "io/fiber.hpp"

#include <cstdint>
#include <utility>

#include <pthread.h>

#include "io/coroutine.hpp"
#include "io/helper_pool.hpp"
#include "io/loop.hpp"
#include "io/loop_group.hpp"
#include "io/task_state.hpp"
#include "io/waiter.hpp"

namespace ebb::io {
namespace {

constexpr std::size_t kStackReserve = Coroutine::kStackSize / 4;

std::uintptr_t find_thread_stack_limit() {
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return 0;
  void* bottom = nullptr;
  std::size_t size = 0;
  pthread_attr_getstack(&attributes, &bottom, &size);
  pthread_attr_destroy(&attributes);
  return reinterpret_cast<std::uintptr_t>(bottom) + std::min(kStackReserve, size / 4);
}

}  // namespace

Task spawn(std::function<void()> work) { return spawn_on(loop_index(), std::move(work)); }

Task spawn_on(std::size_t index, std::function<void()> work) {
  if (const Loop* loop = Loop::current()) return loop->group().spawn(index, std::move(work));
  auto state = std::make_shared<TaskState>(std::move(work));
  return Task{state, std::thread{[state] { state->run(); }}};
}

const void* fiber_id() { return Coroutine::current(); }

bool on_fiber() { return Coroutine::current() != nullptr; }

std::size_t loop_count() { return Loop::current() ? Loop::current()->group().size() : 1; }

std::size_t loop_index() { return Loop::current() ? Loop::current()->index() : 0; }

void yield() {
  if (Coroutine* fiber = Coroutine::current()) {
    Loop::current()->schedule(*fiber);
    fiber->suspend();
  } else {
    std::this_thread::yield();
  }
}

bool wait_for_cancellation(const CancellationToken& cancellation, Deadline deadline) {
  Waiter{}.wait(deadline, cancellation);
  return cancellation.is_cancelled();
}

void sleep_until(Deadline deadline, const CancellationToken& cancellation) {
  if (wait_for_cancellation(cancellation, deadline)) cancellation.throw_if_cancelled();
}

void sleep_for(std::chrono::milliseconds delay, const CancellationToken& cancellation) {
  sleep_until(after(delay), cancellation);
}

void run_blocking(const std::function<void()>& call) {
  if (!on_fiber()) {
    call();
    return;
  }
  std::exception_ptr failure;
  Waiter waiter;
  Loop::current()->group().helpers_->post([&, local = fiber_local] {
    fiber_local = local;
    try {
      call();
    } catch (...) {
      failure = std::current_exception();
    }
    waiter.wake();
  });
  waiter.wait(kNoDeadline, {});
  if (failure) std::rethrow_exception(failure);
}

bool stack_nearly_exhausted() {
  const auto position = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
  if (const Coroutine* fiber = Coroutine::current()) {
    return position < reinterpret_cast<std::uintptr_t>(fiber->stack_bottom()) + kStackReserve;
  }
  thread_local const std::uintptr_t limit = find_thread_stack_limit();
  return position < limit;
}

}  // namespace ebb::io

#include "io/coroutine.hpp"

#include <cstring>
#include <system_error>
#include <utility>

#include <cxxabi.h>
#include <sys/mman.h>

#include "ebb/error.hpp"
#include "io/fiber.hpp"

// Debian's Boost.Context is built without sanitizer support, so the switches are announced here.
#ifdef __has_feature
#define EBB_HAS_FEATURE(name) __has_feature(name)
#else
#define EBB_HAS_FEATURE(name) 0
#endif

#if defined(__SANITIZE_ADDRESS__) || EBB_HAS_FEATURE(address_sanitizer)
#include <sanitizer/asan_interface.h>
#define EBB_IF_ASAN(statement) statement
#else
#define EBB_IF_ASAN(statement)
#endif

#if defined(__SANITIZE_THREAD__) || EBB_HAS_FEATURE(thread_sanitizer)
#include <sanitizer/tsan_interface.h>
#define EBB_IF_TSAN(statement) statement
#else
#define EBB_IF_TSAN(statement)
#endif

namespace ebb::io {
namespace {

namespace fcontext = boost::context::detail;

// Wider than a page, so that a large frame cannot step over it.
constexpr std::size_t kGuardSize = std::size_t{64} * 1024;
// Covers the frames of enter() and suspend(), which are abandoned rather than unwound.
[[maybe_unused]] constexpr std::size_t kAbandonedFrames = std::size_t{16} * 1024;

constinit thread_local Coroutine* current_coroutine = nullptr;

[[noreturn]] void throw_out_of_stacks(int error) {
  throw Error{"ERR_OUT_OF_STACKS", "The system refused a stack for another concurrent call (" +
                                       std::generic_category().message(error) +
                                       "). Run fewer at once, or raise vm.max_map_count."};
}

}  // namespace

constinit thread_local const void* fiber_local = nullptr;

Coroutine::Coroutine() {
  void* mapping = mmap(nullptr, kGuardSize + kStackSize, PROT_NONE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (mapping == MAP_FAILED) throw_out_of_stacks(errno);
  stack_ = static_cast<char*>(mapping) + kGuardSize;
  if (mprotect(stack_, kStackSize, PROT_READ | PROT_WRITE) != 0) {
    const int error = errno;
    munmap(mapping, kGuardSize + kStackSize);
    throw_out_of_stacks(error);
  }
  inside_ = {.stack_bottom = stack_, .stack_size = kStackSize};
}

Coroutine::~Coroutine() { munmap(stack_ - kGuardSize, kGuardSize + kStackSize); }

Coroutine* Coroutine::current() { return current_coroutine; }

void Coroutine::assign(std::function<void()> body) {
  body_ = std::move(body);
  started_ = false;
  local_ = nullptr;
}

bool Coroutine::resume() {
  if (!std::exchange(started_, true)) {
    other_side_ = fcontext::make_fcontext(stack_ + kStackSize, kStackSize, &Coroutine::enter);
    EBB_IF_TSAN(inside_.fiber = __tsan_create_fiber(0));
    EBB_IF_TSAN(outside_.fiber = __tsan_get_current_fiber());
  }
  current_coroutine = this;
  swap_thread_state();
  const fcontext::fcontext_t inside = other_side_;
  EBB_IF_ASAN(__sanitizer_start_switch_fiber(&outside_.fake_stack, inside_.stack_bottom, inside_.stack_size));
  EBB_IF_TSAN(__tsan_switch_to_fiber(inside_.fiber, 0));
  other_side_ = fcontext::jump_fcontext(inside, this).fctx;
  EBB_IF_ASAN(__sanitizer_finish_switch_fiber(outside_.fake_stack, nullptr, nullptr));
  swap_thread_state();
  current_coroutine = nullptr;

  if (body_) return false;
  EBB_IF_ASAN(__asan_unpoison_memory_region(stack_ + kStackSize - kAbandonedFrames, kAbandonedFrames));
  EBB_IF_TSAN(__tsan_destroy_fiber(inside_.fiber));
  return true;
}

void Coroutine::suspend() {
  const fcontext::fcontext_t outside = other_side_;
  // A null first argument tells ASan that this side has ended.
  EBB_IF_ASAN(__sanitizer_start_switch_fiber(body_ ? &inside_.fake_stack : nullptr, outside_.stack_bottom,
                                             outside_.stack_size));
  EBB_IF_TSAN(__tsan_switch_to_fiber(outside_.fiber, 0));
  other_side_ = fcontext::jump_fcontext(outside, nullptr).fctx;
  EBB_IF_ASAN(__sanitizer_finish_switch_fiber(inside_.fake_stack, nullptr, nullptr));
}

void Coroutine::enter(fcontext::transfer_t from) noexcept {
  auto& self = *static_cast<Coroutine*>(from.data);
  EBB_IF_ASAN(
      __sanitizer_finish_switch_fiber(nullptr, &self.outside_.stack_bottom, &self.outside_.stack_size));
  self.other_side_ = from.fctx;
  self.body_();
  self.body_ = nullptr;
  self.suspend();
}

void Coroutine::swap_thread_state() {
  std::swap(exceptions_, *reinterpret_cast<ExceptionState*>(abi::__cxa_get_globals()));
  std::swap(local_, fiber_local);
}

}  // namespace ebb::io

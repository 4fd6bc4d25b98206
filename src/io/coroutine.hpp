// A stack, and the switch between it and the thread that runs it. Internal to src/io.
//
// A switch carries everything that C++ keeps per thread and that code expects to keep across a wait: the
// exceptions being handled, and `fiber_local`.
#pragma once

#include <cstddef>
#include <functional>

#include <boost/context/detail/fcontext.hpp>

namespace ebb::io {

class Coroutine {
 public:
  /// Address space, not memory: only the pages that are touched count.
  static constexpr std::size_t kStackSize = std::size_t{1024} * 1024;

  /// Maps the stack with a guard below it. Throws ERR_OUT_OF_STACKS.
  Coroutine();
  ~Coroutine();
  Coroutine(const Coroutine&) = delete;
  Coroutine& operator=(const Coroutine&) = delete;

  /// Gives a new or finished coroutine its next body, which must not throw.
  void assign(std::function<void()> body);
  /// Runs the body until it suspends or returns. True if it has returned.
  bool resume();
  /// Called by the body: goes back to resume().
  void suspend();

  /// The one that the calling thread is running, or null.
  static Coroutine* current();
  const char* stack_bottom() const { return stack_; }

 private:
  /// The layout of __cxa_eh_globals in the Itanium C++ ABI.
  struct ExceptionState {
    void* caught = nullptr;
    unsigned uncaught = 0;
  };
  /// What ASan and TSan must be told about a side of the switch.
  struct SanitizerState {
    const void* stack_bottom = nullptr;
    std::size_t stack_size = 0;
    void* fake_stack = nullptr;
    void* fiber = nullptr;
  };

  static void enter(boost::context::detail::transfer_t from) noexcept;
  void swap_thread_state();

  char* stack_ = nullptr;
  std::function<void()> body_;
  bool started_ = false;
  boost::context::detail::fcontext_t other_side_ = nullptr;
  ExceptionState exceptions_;
  const void* local_ = nullptr;
  SanitizerState inside_;
  SanitizerState outside_;
};

}  // namespace ebb::io

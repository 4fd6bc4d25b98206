// What a Task shares with the fiber or thread that runs it. Internal to src/io.
#pragma once

#include <exception>
#include <functional>

#include "io/sync.hpp"

namespace ebb::io {

struct TaskState {
  explicit TaskState(std::function<void()> function) : work{std::move(function)} {}
  /// Reports a failure that nobody took.
  ~TaskState();

  void run() noexcept;

  std::function<void()> work;
  std::exception_ptr failure;
  Event finished;
};

}  // namespace ebb::io

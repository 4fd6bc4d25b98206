// The threads that fibers run on.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <vector>

#include "io/fiber.hpp"

namespace ebb::io {

class HelperPool;
class Loop;
class WaitGroup;

/// Event loops, each with its own thread, which starts with its first fiber. Any thread may use a group.
class LoopGroup {
 public:
  /// Zero stands for one loop for each of usable_cores().
  explicit LoopGroup(std::size_t size = 0);
  /// Waits for every fiber, detached ones too. Then no thread or descriptor of the group is left.
  ~LoopGroup();
  LoopGroup(const LoopGroup&) = delete;
  LoopGroup& operator=(const LoopGroup&) = delete;

  /// That of the calling fiber.
  static LoopGroup& current();

  std::size_t size() const { return loops_.size(); }
  /// Starts `work` on loop `index % size()`.
  Task spawn(std::size_t index, std::function<void()> work);
  /// Runs `work` on a fiber of the first loop, waits, and rethrows what it threw.
  void run(std::function<void()> work);

 private:
  friend class Loop;
  friend void run_blocking(const std::function<void()>& call);

  std::unique_ptr<WaitGroup> fibers_;
  std::unique_ptr<HelperPool> helpers_;
  std::vector<std::unique_ptr<Loop>> loops_;
};

/// Runs `work` in a group that lasts for this call.
void run(std::function<void()> work, std::size_t loops = 0);

}  // namespace ebb::io

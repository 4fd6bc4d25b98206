#include "io/loop_group.hpp"

#include <utility>

#include "io/cores.hpp"
#include "io/helper_pool.hpp"
#include "io/loop.hpp"
#include "io/sync.hpp"
#include "io/task_state.hpp"

namespace ebb::io {

LoopGroup::LoopGroup(std::size_t size)
    : fibers_{std::make_unique<WaitGroup>()}, helpers_{std::make_unique<HelperPool>()} {
  if (size == 0) size = usable_cores();
  for (std::size_t index = 0; index < size; ++index) loops_.push_back(std::make_unique<Loop>(*this, index));
}

LoopGroup::~LoopGroup() { fibers_->wait(); }

LoopGroup& LoopGroup::current() { return Loop::current()->group(); }

Task LoopGroup::spawn(std::size_t index, std::function<void()> work) {
  auto state = std::make_shared<TaskState>(std::move(work));
  loops_[index % size()]->start_fiber([state] { state->run(); });
  return Task{std::move(state)};
}

void LoopGroup::run(std::function<void()> work) { spawn(0, std::move(work)).join(); }

void run(std::function<void()> work, std::size_t loops) { LoopGroup{loops}.run(std::move(work)); }

}  // namespace ebb::io

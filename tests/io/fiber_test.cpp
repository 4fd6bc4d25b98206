#include "io/fiber.hpp"

#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <string>
#include <vector>

#include <gmock/gmock.h>
#include <unistd.h>

#include "io/loop_group.hpp"
#include "io/sync.hpp"

namespace ebb::io {
namespace {

std::ptrdiff_t count_entries(const char* folder) {
  return std::distance(std::filesystem::directory_iterator{folder}, {});
}

std::size_t resident_bytes() {
  std::size_t total_pages = 0;
  std::size_t resident_pages = 0;
  std::ifstream{"/proc/self/statm"} >> total_pages >> resident_pages;
  return resident_pages * getpagesize();
}

std::size_t recurse_until_nearly_exhausted() {
  volatile char frame[1024] = {1};
  return stack_nearly_exhausted() ? 0 : recurse_until_nearly_exhausted() + frame[0];
}

TEST(Fiber, EachRethrowsItsOwnExceptionAfterWaitingInsideCatch) {
  run([] {
    Event first_caught;
    Event second_caught;
    Event first_rethrown;
    const auto fail = [](const char* message, Event& caught, Event& go_on) {
      try {
        throw std::runtime_error{message};
      } catch (...) {
        caught.set();
        go_on.wait();
        throw;
      }
    };
    Task first = spawn([&] { fail("first", first_caught, second_caught); });
    first_caught.wait();
    Task second = spawn([&] { fail("second", second_caught, first_rethrown); });

    EXPECT_THAT([&] { first.join(); }, testing::ThrowsMessage<std::runtime_error>("first"));
    first_rethrown.set();
    EXPECT_THAT([&] { second.join(); }, testing::ThrowsMessage<std::runtime_error>("second"));
  });
}

TEST(Fiber, DoesNotSeeAnotherUnwinding) {
  run([] {
    int seen = -1;
    const auto unwind = [&] {
      const Task joined_while_unwinding = spawn([&] { seen = std::uncaught_exceptions(); });
      throw std::runtime_error{"unwinding"};
    };
    EXPECT_THROW(unwind(), std::runtime_error);
    EXPECT_EQ(seen, 0);
  });
}

TEST(Fiber, HasItsOwnLocalSlotWhichABlockingCallSees) {
  run([] {
    const int mine = 0;
    fiber_local = &mine;
    for (int reuse = 0; reuse < 2; ++reuse) {
      spawn([] {
        EXPECT_EQ(fiber_local, nullptr);
        fiber_local = "theirs";
      }).join();
    }
    EXPECT_EQ(fiber_local, &mine);
    run_blocking([&] { EXPECT_EQ(fiber_local, &mine); });
  });
}

TEST(Fiber, StaysOnItsLoopWithItsChildren) {
  LoopGroup group{3};
  group
      .spawn(5,
             [] {
               EXPECT_EQ(loop_count(), 3);
               spawn([] { EXPECT_EQ(loop_index(), 2); }).join();
               spawn_on(1, [] { EXPECT_EQ(loop_index(), 1); }).join();
               EXPECT_EQ(loop_index(), 2);
             })
      .join();
}

TEST(Fiber, SpawnFromAPlainThreadUsesAThread) {
  std::thread::id other;
  spawn([&] {
    EXPECT_FALSE(on_fiber());
    other = std::this_thread::get_id();
  }).join();
  EXPECT_NE(other, std::thread::id{});
  EXPECT_NE(other, std::this_thread::get_id());
}

TEST(Fiber, SleepersWakeInTheOrderOfTheirDeadlines) {
  std::vector<int> order;
  run([&] {
    const Deadline start = after(std::chrono::milliseconds{5});
    std::vector<Task> sleepers;
    for (const int delay : {3, 1, 2}) {
      sleepers.push_back(spawn([&, start, delay] {
        sleep_until(start + std::chrono::milliseconds{delay});
        order.push_back(delay);
      }));
    }
  });
  EXPECT_THAT(order, testing::ElementsAre(1, 2, 3));
}

TEST(Fiber, YieldingDoesNotStarveTimers) {
  run([] {
    bool woke = false;
    Task sleeper = spawn([&] {
      sleep_for(std::chrono::milliseconds{1});
      woke = true;
    });
    while (!woke) yield();
    EXPECT_TRUE(sleeper.wait_until(Clock::now()));
  });
}

TEST(Fiber, ABlockingCallLeavesTheLoopFreeAndRethrows) {
  run([] {
    Event loop_ran;
    const Task other = spawn([&] { loop_ran.set(); });
    const auto call = [&] {
      loop_ran.wait();
      throw std::runtime_error{"from the helper"};
    };
    EXPECT_THAT([&] { run_blocking(call); }, testing::ThrowsMessage<std::runtime_error>("from the helper"));
  });
}

TEST(Fiber, KnowsWhenItsStackRunsLow) {
  run([] { EXPECT_GT(recurse_until_nearly_exhausted(), 100); });
  spawn([] { EXPECT_GT(recurse_until_nearly_exhausted(), 100); }).join();
}

TEST(Fiber, TenThousandWaitInUnder500MiB) {
#ifdef EBB_SANITIZED
  GTEST_SKIP() << "A sanitizer's own memory would be counted";
#endif
  run([] {
    const std::size_t before = resident_bytes();
    Event release;
    WaitGroup started;
    std::vector<Task> fibers;
    for (int index = 0; index < 10'000; ++index) {
      started.add();
      fibers.push_back(spawn_on(index, [&] {
        started.done();
        release.wait();
      }));
    }
    started.wait();
    EXPECT_LT(resident_bytes() - before, std::size_t{500} << 20);
    release.set();
  });
}

TEST(LoopGroup, StartsLoopsLazilyAndLeavesNothingBehind) {
  const auto descriptors = count_entries("/proc/self/fd");
  bool detached_finished = false;
  {
    LoopGroup group{4};
    EXPECT_EQ(count_entries("/proc/self/fd"), descriptors);
    group.run([&] {
      run_blocking([] {});
      spawn_on(3, [&] {
        sleep_for(std::chrono::milliseconds{5});
        detached_finished = true;
      }).detach();
    });
    EXPECT_GT(count_entries("/proc/self/fd"), descriptors);
  }
  EXPECT_TRUE(detached_finished);
  EXPECT_EQ(count_entries("/proc/self/fd"), descriptors);
}

}  // namespace
}  // namespace ebb::io

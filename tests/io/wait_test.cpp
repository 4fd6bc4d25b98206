// Every wait, once on a fiber and once on a plain thread.
#include <array>
#include <cstdio>
#include <functional>
#include <vector>

#include <gmock/gmock.h>
#include <unistd.h>

#include "ebb/error.hpp"
#include "io/descriptor.hpp"
#include "io/loop_group.hpp"
#include "io/signals.hpp"
#include "io/sync.hpp"

namespace ebb::io {
namespace {

constexpr std::chrono::milliseconds kMoment{2};

struct Pipe {
  Pipe() {
    std::array<int, 2> ends{};
    check_system_call(pipe(ends.data()), "pipe");
    read_end = Descriptor{ends[0]};
    write_end = Descriptor{ends[1]};
  }
  Descriptor read_end;
  Descriptor write_end;
};

class Wait : public testing::TestWithParam<bool> {
 protected:
  static void in_place(const std::function<void()>& test) { GetParam() ? run(test, 2) : test(); }

  /// Calls `check` with each kind of wait, set up so that nothing will end it.
  static void for_each_endless_wait(
      const std::function<void(std::function<bool(Deadline, const CancellationToken&)>)>& check) {
    Event event;
    check([&](auto deadline, const auto& token) { return event.wait_until(deadline, token); });
    Mutex held;
    const std::lock_guard holder{held};
    check([&](auto deadline, const auto& token) { return held.lock_until(deadline, token); });
    WaitGroup group;
    group.add();
    check([&](auto deadline, const auto& token) { return group.wait_until(deadline, token); });
    check([](auto deadline, const auto& token) {
      std::mutex mutex;
      std::unique_lock lock{mutex};
      return ConditionVariable{}.wait_until(lock, deadline, [] { return false; }, token);
    });
    const Pipe empty;
    check([&](auto deadline, const auto& token) {
      return wait_ready(empty.read_end.get(), Interest::Read, deadline, token);
    });
  }
};

TEST_P(Wait, ReturnsFalseAtItsDeadline) {
  in_place([] { for_each_endless_wait([](const auto& wait) { EXPECT_FALSE(wait(after(kMoment), {})); }); });
}

TEST_P(Wait, ThrowsTheReasonWhenCancelled) {
  in_place([] {
    for_each_endless_wait([](const auto& wait) {
      const CancellationSource source;
      const Task canceller = spawn_on(1, [&] {
        sleep_for(kMoment);
        source.cancel("enough");
      });
      EXPECT_THAT(
          [&] { wait(kNoDeadline, source.token()); },
          testing::Throws<Error>(testing::AllOf(testing::Property(&Error::code, "ERR_INVOKE_CANCELLED"),
                                                testing::Property(&Error::message, "enough"))));
    });
  });
}

TEST_P(Wait, SleepEndsAtTheDeadlineOfAParentToken) {
  in_place([] {
    const CancellationSource parent;
    const CancellationSource child{parent.token()};
    parent.cancel_after(std::chrono::hours{1}, "too late");
    parent.cancel_after(kMoment, "time is up");
    EXPECT_THAT([&] { sleep_for(std::chrono::milliseconds::max(), child.token()); },
                testing::ThrowsMessage<Error>("time is up"));
  });
}

TEST_P(Wait, MutexExcludesAcrossLoopsAndThreads) {
  Mutex mutex;
  int counter = 0;
  const auto count = [&] {
    for (int round = 0; round < 50; ++round) {
      const std::lock_guard lock{mutex};
      const int seen = counter;
      yield();
      counter = seen + 1;
    }
  };
  Task plain_thread = spawn(count);
  in_place([&] {
    const std::array others{spawn_on(0, count), spawn_on(1, count)};
    count();
  });
  plain_thread.join();
  EXPECT_EQ(counter, 200);
}

TEST_P(Wait, AWaiterThatGaveUpTakesNoPermit) {
  in_place([] {
    Semaphore semaphore;
    Task patient = spawn_on(1, [&] { semaphore.acquire(); });
    EXPECT_FALSE(semaphore.acquire_until(after(kMoment)));
    semaphore.release(2);
    patient.join();
    EXPECT_TRUE(semaphore.try_acquire());
    EXPECT_FALSE(semaphore.try_acquire());
  });
}

TEST_P(Wait, ConditionVariablePassesTurns) {
  in_place([] {
    Mutex mutex;
    ConditionVariable changed;
    std::vector<int> turns;
    const auto play = [&](int player) {
      for (int round = 0; round < 3; ++round) {
        std::unique_lock lock{mutex};
        changed.wait(lock, [&] { return std::ssize(turns) % 2 == player; });
        turns.push_back(player);
        changed.notify_all();
      }
    };
    Task other = spawn_on(1, [&] { play(1); });
    play(0);
    other.join();
    EXPECT_THAT(turns, testing::ElementsAre(0, 1, 0, 1, 0, 1));
  });
}

TEST_P(Wait, TwoMayWaitForOneDescriptor) {
  in_place([] {
    const Pipe pipe;
    const auto wait = [&] { EXPECT_TRUE(wait_ready(pipe.read_end.get(), Interest::Read)); };
    const std::array waiters{spawn(wait), spawn(wait)};
    sleep_for(kMoment);
    EXPECT_TRUE(wait_ready(pipe.write_end.get(), Interest::Write));
    EXPECT_EQ(write(pipe.write_end.get(), "x", 1), 1);
  });
}

TEST_P(Wait, ARegularFileIsAlwaysReady) {
  in_place([] {
    std::FILE* file = std::tmpfile();
    EXPECT_TRUE(wait_ready(fileno(file), Interest::Read));
    std::fclose(file);
  });
}

TEST_P(Wait, StopSignalsAreDeliveredInOrder) {
  in_place([] {
    StopSignals signals;
    std::raise(SIGTERM);
    std::raise(SIGINT);
    EXPECT_EQ(signals.wait(), SIGTERM);
    EXPECT_EQ(signals.wait(), SIGINT);
    const CancellationSource source;
    source.cancel_after(kMoment);
    EXPECT_EQ(signals.wait(source.token()), 0);
  });
}

INSTANTIATE_TEST_SUITE_P(On, Wait, testing::Bool(),
                         [](const auto& place) { return place.param ? "Fiber" : "Thread"; });

}  // namespace
}  // namespace ebb::io

#include "ebb/chain.hpp"

#include <atomic>
#include <future>
#include <thread>

#include <gmock/gmock.h>

#include "ebb/context.hpp"
#include "tests/support/errors.hpp"

namespace ebb {
namespace {

using ::testing::ElementsAre;
using testing::error_of;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

class Chains : public ::testing::Test {
 protected:
  Inverse undo(const std::string& name) {
    return [this, name] { undone.push_back(name); };
  }
  ChainOf<void> step(const std::string& name) {
    return scope.effect(name, [this, name] { return Done{undo(name)}; });
  }
  static auto refusing(const std::string& message) {
    return [message] { return Done{[message] { throw Error{"STUCK", message}; }}; };
  }
  void close() { EXPECT_THAT(scope.close(), IsEmpty()); }

  std::vector<std::string> undone;
  EffectScope scope{"the owner"};
};

TEST_F(Chains, NothingRunsUntilTheChainDoes) {
  bool ran = false;
  auto chain = scope.effect("mark", [&] { ran = true; });
  EXPECT_FALSE(ran);
  scope.run(std::move(chain));
  EXPECT_TRUE(ran);
}

TEST_F(Chains, EachResultReachesTheNextStepAndTheCaller) {
  const auto [result, dispose] = scope.effect("a", [&] { return Done{std::make_unique<int>(2), undo("a")}; })
                                     .effect("b", [](const auto& two) { return *two * 3; })
                                     .effect("c", [](int six, Steps&) { return std::to_string(six); })
                                     .perform();
  EXPECT_EQ(result, "6");
  dispose();
  EXPECT_THAT(undone, ElementsAre("a"));
}

TEST_F(Chains, AResultIsNotRetained) {
  std::weak_ptr<int> watched;
  scope.run(scope.effect("make", [&] {
    auto made = std::make_shared<int>();
    watched = made;
    return Done{made, undo("make")};
  }));
  EXPECT_TRUE(watched.expired());
}

TEST_F(Chains, AnExtendedChainUnwindsInReverseOfConstruction) {
  Chain parent = step("parent");
  scope.run(std::move(parent).effect("child", [&] { return Done{undo("child")}; }));
  scope.run(Chain{}.effect("orphan", [&](Steps& steps) { steps.yield(undo("orphan")); }));
  close();
  EXPECT_THAT(undone, ElementsAre("orphan", "child", "parent"));
}

TEST_F(Chains, AnIteratorThatThrowsLeavesItsCompletedSteps) {
  auto chain = scope.effect("join", [&](Steps& steps) {
    steps.yield(undo("1"));
    steps.yield(undo("2"));
    throw Error{"FULL", "no third"};
  });
  EXPECT_EQ(error_of([&] { scope.run(std::move(chain)); }).code(), "FULL");
  EXPECT_THAT(undone, IsEmpty());
  close();
  EXPECT_THAT(undone, ElementsAre("2", "1"));
}

TEST_F(Chains, AnInverseJoinsTheFrameOpenWhenItIsProduced) {
  EffectScope::Frame later{};
  scope.run(scope.effect("slow", [&](Steps& steps) {
    steps.yield(undo("before"));
    later = scope.open_frame();
    steps.yield(undo("after"));
  }));
  EXPECT_THAT(scope.unwind(later), IsEmpty());
  EXPECT_THAT(undone, ElementsAre("after"));
}

TEST_F(Chains, DisposeIsIdempotentOrderFreeAndSkippedByTheUnwind) {
  step("first").perform();
  const auto hold = step("hold").perform();
  step("socket").perform();
  hold.dispose();
  hold.dispose();
  EXPECT_THAT(undone, ElementsAre("hold"));
  close();
  EXPECT_THAT(undone, ElementsAre("hold", "socket", "first"));
}

TEST_F(Chains, DisposeRaisesARefusalAfterRunningTheRest) {
  const auto one = step("kept going").effect("x", refusing("x is stuck")).perform();
  EXPECT_EQ(error_of(one.dispose).code(), "STUCK");
  EXPECT_THAT(undone, ElementsAre("kept going"));
  EXPECT_NO_THROW(one.dispose());
  const auto two = scope.effect("x", refusing("x is stuck")).effect("y", refusing("y is stuck")).perform();
  const auto error = error_of(two.dispose);
  EXPECT_EQ(error.code(), "ERR_EFFECT_RECOVERY_FAILED");
  EXPECT_THAT(error.message(), HasSubstr("'y': y is stuck; 'x': x is stuck"));
}

TEST_F(Chains, AClosedScopeRefusesBeforeTheBodyRuns) {
  close();
  bool ran = false;
  EXPECT_EQ(error_of([&] { scope.effect("late", [&] { ran = true; }).perform(); }).code(),
            "ERR_EFFECT_SCOPE_CLOSED");
  EXPECT_FALSE(ran);
}

TEST_F(Chains, ClosingStopsAnIteratorInFlightAndUndoesItsLastStep) {
  std::promise<void> started;
  std::promise<void> closed;
  bool cleaned_up = false;
  auto chain = scope.effect("long", [&](Steps& steps) {
    const std::shared_ptr<void> finally{nullptr, [&](void*) { cleaned_up = true; }};
    steps.yield(undo("1"));
    started.set_value();
    closed.get_future().wait();
    steps.yield(undo("2"));
    ADD_FAILURE() << "the third step began";
  });
  auto outcome = std::async(std::launch::async, [&] { scope.run(std::move(chain)); });
  started.get_future().wait();
  close();
  closed.set_value();
  EXPECT_EQ(error_of([&] { outcome.get(); }).code(), "ERR_EFFECT_SCOPE_CLOSED");
  EXPECT_TRUE(cleaned_up);
  EXPECT_THAT(undone, ElementsAre("1", "2"));
}

TEST_F(Chains, AnInverseEscapesItsCallersCancellation) {
  const CancellationSource source;
  source.cancel();
  const ContextScope cancelled{InvokeContext::root().with_cancellation(source.token())};
  const auto check = [] { InvokeContext::current().cancellation().throw_if_cancelled(); };
  EXPECT_NO_THROW(scope.effect("x", [&] { return Done{check}; }).perform().dispose());
}

TEST_F(Chains, DestroyingAScopeUnwindsItAndItsDisposersStaySafe) {
  Dispose dispose;
  {
    const EffectScope local{"local"};
    dispose = local.effect("x", [&] { return Done{undo("x")}; }).perform().dispose;
  }
  EXPECT_THAT(undone, ElementsAre("x"));
  dispose();
  EXPECT_THAT(undone, ElementsAre("x"));
  EXPECT_EQ(error_of([] { Chain{}.effect("x", [] {}).perform(); }).code(), "ERR_EFFECT_SCOPE_MISSING");
}

TEST_F(Chains, ThreadsThatRaceACloseLeakNothing) {
  std::atomic<int> made = 0;
  std::atomic<int> live = 0;
  const auto allocate = [&] {
    ++made;
    ++live;
    return Done{[&] { --live; }};
  };
  const auto work = [&] {
    for (int i = 0;; ++i) {
      const auto performed = scope.effect("x", allocate).perform();
      if (i % 2 == 0) performed.dispose();
    }
  };
  std::array workers{std::async(std::launch::async, work), std::async(std::launch::async, work)};
  while (made < 1000) std::this_thread::yield();
  close();
  for (auto& worker : workers) EXPECT_EQ(error_of([&] { worker.get(); }).code(), "ERR_EFFECT_SCOPE_CLOSED");
  EXPECT_EQ(live, 0);
}

}  // namespace
}  // namespace ebb

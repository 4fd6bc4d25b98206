// The Revertible Effects spec, as a controller meets it. docs/conformance.md maps it to these tests.
#include <gmock/gmock.h>

#include "io/fiber.hpp"
#include "io/sync.hpp"
#include "tests/kernel/probe.hpp"
#include "tests/support/errors.hpp"

namespace ebb::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

using Effects = Probe;

void fail_step() { throw Error{"BROKEN", "the step broke"}; }

template <class T>
concept HasTeardown = requires(T& controller) { controller.teardown(); };
static_assert(!HasTeardown<Controller>);

TEST_F(Effects, FramesUnwindInnermostFirst) {
  scripts["job"] = {
      .create = [&](ResourceContext& ctx) { ctx.effect("create", allocate("create")).perform(); },
      .init = [&](ResourceContext& ctx) { return ctx.effect("a", allocate("a")).effect("b", allocate("b")); },
      .run = allocating("run")};
  run("targets: [!ref job]\n" + resource("Probe.Job", "job"));
  EXPECT_THAT(journal, ElementsAre("+create", "+a", "+b", "+run", "-run", "-b", "-a", "-create"));
}

TEST_F(Effects, AChainThatIsNotReturnedNeverRuns) {
  scripts["part"].init = [&](ResourceContext& ctx) {
    const Chain dropped = ctx.effect("dropped", allocate("dropped"));
    return ctx.effect("returned", allocate("returned"));
  };
  run(resource("Probe.Part", "part"));
  EXPECT_THAT(journal, ElementsAre("+returned", "-returned"));
}

TEST_F(Effects, WhatAnInvocationPerformsOutlivesIt) {
  Dispose dispose;
  scripts["part"].invoke = [&](ResourceContext& ctx, const Value& name) {
    dispose = ctx.effect("x", allocate(std::string{name.as_string()})).perform().dispose;
    return Value{};
  };
  run(resource("Probe.Part", "part"), [&](Application& app) {
    app.resource("part").invoke("kept");
    app.resource("part").invoke("disposed");
    note("returned");
    dispose();
  });
  EXPECT_THAT(journal, ElementsAre("+kept", "+disposed", "returned", "-disposed", "-kept"));
}

TEST_F(Effects, AFailedInitUnwindsAndItsRetryGetsANewInstance) {
  std::vector<ResourceHandle> handles;
  scripts["part"].create = [&](ResourceContext& ctx) {
    handles.push_back(ctx.self());
    ctx.effect("create", allocate("create")).perform();
  };
  scripts["part"].init = [&](ResourceContext& ctx) {
    return ctx.effect("a", allocate("a")).effect("flaky", [&] {
      if (journal.size() == 2) fail_step();
    });
  };
  run(resource("Probe.Part", "part"));
  EXPECT_THAT(journal, ElementsAre("+create", "+a", "-a", "-create", "+create", "+a", "-a", "-create"));
  ASSERT_EQ(handles.size(), 2U);
  EXPECT_NE(handles[0], handles[1]);
}

TEST_F(Effects, AFailedBootUnwindsWhatHadStarted) {
  scripts["good"].init = allocating("good");
  scripts["bad"].init = [](ResourceContext&) -> Chain { throw Error{"BROKEN", "init() itself broke"}; };
  const auto error = error_of(
      [&] { run(resource("Probe.Part", "good") + resource("Probe.Part", "bad", "needs: !ref good")); });
  EXPECT_EQ(error.code(), "ERR_RESOURCE_INITIALIZATION_FAILED");
  EXPECT_THAT(error.message(), HasSubstr("init() itself broke"));
  EXPECT_THAT(journal, ElementsAre("+good", "-good"));
}

TEST_F(Effects, ADeferralUnwindsTheInitFrameButKeepsTheInstance) {
  scripts["early"].create = [&](ResourceContext& ctx) { ctx.effect("create", allocate("create")).perform(); };
  scripts["early"].init = [&](ResourceContext& ctx) {
    return ctx.effect("a", allocate("a")).effect("ask", [&] { ctx.config()["peer"].ref().snapshot(); });
  };
  // They mention each other, and `late` is written first, so `early` has the first turn.
  run(resource("Run.Sequence", "late", "steps: [{ name: s, invoke: !ref early }]") +
      resource("Probe.Part", "early", "peer: !ref late"));
  EXPECT_THAT(journal, ElementsAre("+create", "+a", "-a", "+a", "-a", "-create"));
}

TEST_F(Effects, AProvidersReportIsPublishedOnlyIfItsInitReturns) {
  int attempts = 0;
  scripts["kept"].init = [](ResourceContext& ctx) {
    return ctx.effect("report", [&] { ctx.set_status(Map{{"attempt", 1}}); });
  };
  scripts["dropped"].init = [&](ResourceContext& ctx) {
    if (++attempts > 1) return Chain{};
    ctx.set_status(Map{{"attempt", 1}});
    throw Error{"BROKEN", ""};
  };
  run(resource("Probe.Db", "kept") + resource("Probe.Db", "dropped"), [](Application& app) {
    EXPECT_EQ(app.resource("kept").snapshot()["status"]["attempt"], 1);
    EXPECT_EQ(app.resource("dropped").snapshot()["status"], nullptr);
  });
}

TEST_F(Effects, AProvidersReportGoesWithADeferredAttempt) {
  int attempts = 0;
  scripts["db"].init = [&](ResourceContext& ctx) {
    if (++attempts > 1) return Chain{};
    ctx.set_status(Map{{"attempt", 1}});
    throw Error{"ERR_LOCAL_REF_PENDING", ""};
  };
  run(resource("Probe.Db", "db"),
      [](Application& app) { EXPECT_EQ(app.resource("db").snapshot()["status"], nullptr); });
  EXPECT_EQ(attempts, 2);
}

TEST_F(Effects, ARefusalDuringRecoveryWithholdsTheResource) {
  scripts["part"].init = [&](ResourceContext& ctx) {
    return ctx.effect("open the port", allocate_for_good("port")).effect("break", fail_step);
  };
  const auto error = error_of([&] { run(resource("Probe.Part", "part")); });
  EXPECT_THAT(journal, ElementsAre("+port", "-port"));
  EXPECT_THAT(error.message(),
              AllOf(HasSubstr("the step broke"), HasSubstr("open the port"), HasSubstr("port is stuck")));
}

TEST_F(Effects, RefusalsAtTeardownAreReportedTogetherAndStrandNothing) {
  scripts["last"] = {.init = allocating("last"), .teardown_priority = 1};
  scripts["a"].init = [&](ResourceContext& ctx) {
    return ctx.effect("fine", allocate("fine")).effect("a", allocate_for_good("a"));
  };
  scripts["b"].init = [&](ResourceContext& ctx) { return ctx.effect("b", allocate_for_good("b")); };
  const auto error = error_of([&] {
    run(resource("Probe.Part", "a") + resource("Probe.Part", "b") + resource("Probe.Part", "last"));
  });
  EXPECT_THAT(journal, ElementsAre("+fine", "+a", "+b", "+last", "-b", "-a", "-fine", "-last"));
  EXPECT_EQ(error.code(), "ERR_EFFECT_RECOVERY_FAILED");
  EXPECT_THAT(error.message(), AllOf(HasSubstr("a is stuck"), HasSubstr("b is stuck")));
}

TEST_F(Effects, DependentsUnwindBeforeWhatTheyNeed) {
  scripts["user"].init = allocating("user");
  scripts["db"].init = allocating("db");
  run(resource("Probe.Part", "user", "needs: !ref db") + resource("Probe.Db", "db"));
  EXPECT_THAT(journal, ElementsAre("+db", "+user", "-user", "-db"));
}

TEST_F(Effects, AFailedRunUnwindsOnlyItsOwnFrame) {
  int runs = 0;
  scripts["job"].init = allocating("init");
  scripts["job"].run = [&](ResourceContext& ctx) {
    return ctx.effect("run", allocate(std::to_string(++runs))).effect("flaky", [&] {
      if (runs == 2) fail_step();
    });
  };
  run(resource("Probe.Job", "job"), [&](Application& app) {
    app.resource("job").run();
    EXPECT_EQ(error_of([&] { app.resource("job").run(); }).code(), "BROKEN");
    app.resource("job").run();
  });
  EXPECT_THAT(journal, ElementsAre("+init", "+1", "+2", "-2", "+3", "-3", "-1", "-init"));
}

TEST_F(Effects, TheDrainFollowsTheUnwindAndLateEffectsAreRefused) {
  io::Event unwound;
  scripts["part"].init = [&](ResourceContext& ctx) {
    ctx.run_detached([&] {
      unwound.wait();
      note(error_of([&] { ctx.effect("late", allocate("late")).perform(); }).code());
    });
    return ctx.effect("signal", [&] { return Done{[&] { unwound.set(); }}; });
  };
  run(resource("Probe.Part", "part"));
  EXPECT_THAT(journal, ElementsAre("ERR_EFFECT_SCOPE_CLOSED"));
}

TEST_F(Effects, AbandonedWorkIsNoRecoveryFailure) {
  options.grace = std::chrono::milliseconds{1};
  scripts["part"].init = [&](ResourceContext& ctx) {
    ctx.run_detached([&] {
      io::wait_for_cancellation(InvokeContext::current().cancellation());
      note("abandoned");
    });
    return ctx.effect("a", allocate("a"));
  };
  EXPECT_NO_THROW(run(resource("Probe.Part", "part")));
  EXPECT_THAT(journal, ElementsAre("+a", "-a", "abandoned"));
}

TEST_F(Effects, AHoldKeepsTheApplicationUpUntilItsInverseRuns) {
  Inverse release;
  scripts["daemon"].run = [&](ResourceContext& ctx) {
    release = ctx.acquire_hold();
    return ctx.effect("socket", allocate("socket")).effect("break", fail_step);
  };
  scripts["daemon"].init = allocating("init");
  run(resource("Probe.Daemon", "daemon"), [&](Application& app) {
    // The failed run unwinds its frame, but the hold was placed in no chain.
    EXPECT_THROW(app.resource("daemon").run(), Error);
    io::spawn([&] {
      io::sleep_for(std::chrono::milliseconds{30});
      note("released");
      release();
    }).detach();
  });
  EXPECT_THAT(journal, ElementsAre("+init", "+socket", "-socket", "released", "-init"));
}

TEST_F(Effects, AShutdownUnwindsAServiceThatHolds) {
  scripts["daemon"].run = [&](ResourceContext& ctx) {
    return ctx.effect("hold", [&] { return Done{ctx.acquire_hold()}; }).effect("socket", allocate("socket"));
  };
  run("targets: [!ref daemon]\n" + resource("Probe.Daemon", "daemon"), [&](Application&) { stop.cancel(); });
  EXPECT_THAT(journal, ElementsAre("+socket", "-socket"));
}

TEST_F(Effects, AShutdownStopsALongInitAtItsNextStep) {
  scripts["first"].init = allocating("first");
  scripts["long"].init = [&](ResourceContext& ctx) {
    return ctx.effect("join", [&](Steps& steps) {
      const std::shared_ptr<void> finally{nullptr, [&](void*) { note("finally"); }};
      for (const auto* group : {"1", "2", "3"}) {
        if (journal.back() == "+1") stop.cancel();
        steps.yield(allocate(group)().inverse);
      }
    });
  };
  scripts["never"].init = allocating("never");
  EXPECT_NO_THROW(run(resource("Probe.Part", "first") + resource("Probe.Part", "long") +
                      resource("Probe.Part", "never")));
  EXPECT_THAT(journal, ElementsAre("+first", "+1", "+2", "finally", "-2", "-1", "-first"));
}

TEST_F(Effects, NoEventOrLogRecordIsMadePerEffect) {
  const auto noise_of = [&](int effects) {
    std::size_t events = 0;
    log.clear();
    scripts["spy"] = {.init =
                          [&](ResourceContext& ctx) {
                            const auto count = [&](const auto&, const auto&) { ++events; };
                            return ctx.effect("listen", [&ctx, count] { return Done{ctx.subscribe(count)}; });
                          },
                      .teardown_priority = 1};
    scripts["part"].init = [effects](ResourceContext& ctx) {
      return ctx.effect("many", [effects](Steps& steps) {
        for (int i = 0; i < effects; ++i) steps.yield([] {});
      });
    };
    run("logging: { level: trace }\n" + resource("Probe.Part", "spy") + resource("Probe.Part", "part"));
    EXPECT_GT(events, 0U);
    return events + log.size();
  };
  EXPECT_EQ(noise_of(0), noise_of(50));
}

TEST_F(Effects, AScopedResourceUnwindsWithEachRunOfItsScope) {
  scripts["scoped"].init = allocating("scoped");
  scripts["scoped"].invoke = [](ResourceContext&, const Value&) -> Value { throw Error{"BROKEN", ""}; };
  run(resource("Run.Sequence", "main",
               "with: [{ kind: Probe.Part, metadata: { name: scoped } }]\n"
               "steps: [{ name: use, invoke: !ref scoped }]"),
      [](Application& app) {
        EXPECT_THROW(app.resource("main").run(), Error);
        EXPECT_THROW(app.resource("main").run(), Error);
      });
  EXPECT_THAT(journal, ElementsAre("+scoped", "-scoped", "+scoped", "-scoped"));
}

}  // namespace
}  // namespace ebb::testing

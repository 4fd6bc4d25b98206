// What a failure or a drain leaves behind: the Services of a template, and abandoned work.
#include <gmock/gmock.h>

#include "io/sync.hpp"
#include "tests/kernel/probe.hpp"
#include "tests/support/errors.hpp"

namespace ebb::testing {
namespace {

using ::testing::ElementsAre;

class Leftovers : public Probe {
 protected:
  Leftovers() { options.grace = std::chrono::milliseconds{1}; }

  /// A template that starts its Daemon `daemon`, then its resource of the kind `next`.
  static std::string starter(const std::string& name, const std::string& capability,
                             const std::string& daemon, const std::string& next) {
    return resource("Telo.Definition", name,
                    "capability: " + capability + "\nrun: go\nresources:\n" +
                        "  - { kind: Probe.Daemon, metadata: { name: " + daemon + " } }\n" +
                        "  - { kind: " + next + ", metadata: { name: next } }\n" +
                        "  - { kind: Run.Sequence, metadata: { name: go }, steps: [], targets: [!ref " +
                        daemon + ", !ref next] }");
  }

  /// Starts work that no cancellation ends, and that then uses its resource.
  void detach_stubborn_work(ResourceContext& ctx) {
    ctx.run_detached([this, &ctx] {
      may_end.wait();
      note(ctx.name() + " ended");
    });
  }

  io::Event may_end;
};

TEST_F(Leftovers, AFailedTemplatedServiceStopsWhatItStartedHoweverDeep) {
  scripts["first"].run = allocating("first");
  scripts["second"].run = allocating("second");
  scripts["next"].run = [](ResourceContext&) -> Chain { throw Error{"BROKEN", ""}; };
  for (const std::string inner : {"Telo.Service", "Telo.Runnable"}) {
    journal.clear();
    run(starter("Inner", inner, "second", "Probe.Job") +
            starter("Outer", "Telo.Service", "first", "Self.Inner") +
            resource("Telo.Definition", "Heir", "extends: Self.Outer") + resource("Self.Heir", "service"),
        [&](Application& app) { note(error_of([&] { app.resource("service").run(); }).code()); });
    EXPECT_THAT(journal, ElementsAre("+first", "+second", "-second", "-first", "BROKEN")) << inner;
  }
}

TEST_F(Leftovers, AFailedSecondStartLeavesTheFirstRunning) {
  int starts = 0;
  scripts["daemon"].run = [&](ResourceContext& ctx) { return allocating(std::to_string(++starts))(ctx); };
  scripts["next"].run = [&](ResourceContext&) { return starts == 1 ? Chain{} : throw Error{"BROKEN", ""}; };
  run(starter("Twice", "Telo.Service", "daemon", "Probe.Job") + resource("Self.Twice", "service"),
      [&](Application& app) {
        app.resource("service").run();
        note(error_of([&] { app.resource("service").run(); }).code());
      });
  EXPECT_THAT(journal, ElementsAre("+1", "+2", "-2", "BROKEN", "-1"));
}

TEST_F(Leftovers, ScopesAndTemplatesEndWithoutTheWorkThatTheyAbandon) {
  scripts["part"].invoke = [&](ResourceContext& ctx, const Value&) {
    detach_stubborn_work(ctx);
    return Value{};
  };
  run(resource(
          "Telo.Definition", "Wrapped",
          "capability: Telo.Invocable\ninvoke: inner\nresources:\n"
          "  - { kind: Run.Sequence, metadata: { name: inner }, steps: [{ name: s, invoke: !ref part }],\n"
          "      with: [{ kind: Probe.Part, metadata: { name: part } }] }") +
          resource("Run.Sequence", "main",
                   "with: [{ kind: Self.Wrapped, metadata: { name: wrapped } }]\n"
                   "steps: [{ name: s, invoke: !ref wrapped }]"),
      [&](Application& app) {
        app.resource("main").run();
        note("returned");
        may_end.set();
      });
  EXPECT_THAT(journal, ElementsAre("returned", "part ended"));
}

TEST_F(Leftovers, AFailedInitWhoseWorkIsAbandonedIsNotTriedAgain) {
  scripts["part"].init = [&](ResourceContext& ctx) -> Chain {
    note("init");
    detach_stubborn_work(ctx);
    throw Error{"BROKEN", ""};
  };
  run(resource("Run.Sequence", "main", "with: [{ kind: Probe.Part, metadata: { name: part } }]\nsteps: []"),
      [&](Application& app) {
        note(error_of([&] { app.resource("main").run(); }).code());
        may_end.set();
      });
  EXPECT_THAT(journal, ElementsAre("init", "ERR_RESOURCE_INITIALIZATION_FAILED", "part ended"));
}

}  // namespace
}  // namespace ebb::testing

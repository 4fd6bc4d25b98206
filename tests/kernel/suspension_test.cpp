// What a durable run does about a controller that mishandles the signal that parks it.
#include <gmock/gmock.h>

#include "tests/kernel/probe.hpp"
#include "tests/support/errors.hpp"

namespace ebb::testing {
namespace {

using Suspensions = Probe;

TEST_F(Suspensions, OneThatIsSwallowedStopsTheRunBeforeItsNextStep) {
  scripts["careless"].invoke = [&](ResourceContext& ctx, const Value&) {
    note(error_of([&] { ctx.config()["peer"].ref().invoke(Map{}); }).code());
    return Value{};
  };
  scripts["next"].invoke = [&](ResourceContext&, const Value&) {
    note("next");
    return Value{};
  };
  const std::string imports =
      "  Durable: ebb:durable\n  Local: ebb:durable-local\n  Files: ebb:durable-journal-file\n";
  run(imports + resource("Files.Journal", "journal", "directory: " + (folder / "journal").string()) +
          resource("Durable.Await", "approval") + resource("Probe.Part", "careless", "peer: !ref approval") +
          resource("Probe.Part", "next") +
          resource("Local.Result", "result", "journal: !ref journal\nwait: 1m") +
          resource("Local.Workflow", "flow",
                   "journal: !ref journal\n"
                   "steps: [{ name: first, invoke: !ref careless }, { name: second, invoke: !ref next }]"),
      [&](Application& app) {
        const Value started = app.resource("flow").invoke(Map{});
        const Value ended = app.resource("result").invoke(Map{{"run", started["runId"]}});
        EXPECT_EQ(ended["error"]["code"], "ERR_DURABLE_SUSPENSION_SWALLOWED");
      });
  EXPECT_THAT(journal, ::testing::ElementsAre("ERR_DURABLE_SUSPENDED"));
}

}  // namespace
}  // namespace ebb::testing

// A trigger hands its handler a key.
#include "kernel/keyed.hpp"

#include <gmock/gmock.h>

#include "ebb/work.hpp"
#include "tests/kernel/probe.hpp"
#include "tests/support/errors.hpp"

namespace ebb::testing {
namespace {

using ::testing::HasSubstr;

class HandedKey : public Probe {
 protected:
  /// Declares `handler` and whatever else `documents` has, and gives `use` a keyed reference to it.
  void with_handler(const std::string& documents, const std::function<void(const kernel::KeyedRef&)>& use) {
    options.environment["EBB_LEDGER"] = "memory";
    kernel::KeyedRef handler;
    scripts["trigger"].create = [&](ResourceContext& ctx) {
      handler = kernel::KeyedRef{ctx.config()["peer"]};
    };
    scripts["trigger"].invoke = [&](ResourceContext&, const Value&) {
      use(handler);
      return Value{};
    };
    scripts["work"].invoke = [this](ResourceContext&, const Value&) { return ++calls; };
    run("  Effect: ebb:effect\n  Local: ebb:durable-local\n  Files: ebb:durable-journal-file\n"
        "targets: [{ invoke: !ref trigger }]\n" +
        resource("Probe.Part", "trigger", "peer: !ref handler") + resource("Probe.Part", "work") +
        resource("Files.Journal", "journal", "directory: " + (folder / "journal").string()) + documents);
  }

  std::string refusal_of(const std::string& documents) {
    return error_of([&] { with_handler(documents, [](const kernel::KeyedRef&) {}); }).message();
  }

  const std::string steps = "steps: [{ name: work, invoke: !ref work }]\n";
  std::atomic<int> calls = 0;
};

TEST_F(HandedKey, ABoundaryRunsOnceForEachKey) {
  with_handler(resource("Effect.Boundary", "handler", steps), [](const kernel::KeyedRef& handler) {
    const Value first = handler.invoke({"a"}, Map{{"n", 1}});
    EXPECT_EQ(handler.invoke({"a"}, Map{{"n", 1}}), first);
    EXPECT_EQ(error_of([&] { handler.invoke({"a"}, Map{{"n", 2}}); }).code(), "EFFECT_KEY_MISMATCH");
    EXPECT_NE(handler.invoke({"b"}, Map{{"n", 1}}), first);
  });
  EXPECT_EQ(calls, 2);
}

TEST_F(HandedKey, ABoundaryForgetsItAfterItsLifetime) {
  // The checker allows a `keyLifetime` only where it sees a key.
  library.insert(library.find("x-telo-ref", library.find("peer:")), "x-ebb-hands-key: true, ");
  with_handler(resource("Effect.Boundary", "handler", steps + "keyLifetime: 1ms"),
               [](const kernel::KeyedRef& handler) {
                 const Value first = handler.invoke({"a"}, Map{{"n", 1}});
                 sleep_for(std::chrono::milliseconds{50});
                 EXPECT_NE(handler.invoke({"a"}, Map{{"n", 1}}), first);
               });
  EXPECT_EQ(calls, 2);
}

TEST_F(HandedKey, TheContractComesFirst) {
  const std::string contract = "inputType: { type: object, required: [n] }";
  with_handler(resource("Effect.Boundary", "handler", steps + contract), [](const kernel::KeyedRef& handler) {
    EXPECT_EQ(error_of([&] { handler.invoke({"a"}, Map{}); }).code(), "ERR_INPUT_INVALID");
    handler.invoke({"a"}, Map{{"n", 1}});
  });
  EXPECT_EQ(calls, 1);
}

TEST_F(HandedKey, AWorkflowStartsOneRunForEachKey) {
  const std::string workflow = resource("Local.Workflow", "handler", steps + "journal: !ref journal");
  Value first;
  with_handler(workflow, [&](const kernel::KeyedRef& handler) {
    first = handler.invoke({"secret"}, Map{{"n", 1}, {"m", 2}});
    EXPECT_EQ(handler.invoke({"secret"}, Map{{"m", 2}, {"n", 1}}), first);
    EXPECT_NE(handler.invoke({"other"}, Map{{"n", 1}})["runId"], first["runId"]);
  });
  // In the next process, by when the run has ended.
  with_handler(workflow, [&](const kernel::KeyedRef& handler) {
    EXPECT_EQ(handler.invoke({"secret"}, Map{{"n", 1}, {"m", 2}}), first);
    EXPECT_EQ(error_of([&] { handler.invoke({"secret"}, Map{{"n", 2}}); }).code(), "EFFECT_KEY_MISMATCH");
  });
  // A later release must find the same run.
  EXPECT_EQ(first["runId"], Value{"key-fyswkd5jjfwbt38641tfgrw9rk"});
  EXPECT_EQ(calls, 2);
}

TEST_F(HandedKey, ItPassesThroughATemplateAndAnExtendingKind) {
  const std::string extending = resource("Telo.Definition", "Careful", R"(extends: Effect.Boundary
schema: { properties: { key: { type: string } } }
base: { key: !cel self.key, steps: [{ name: work, invoke: !ref work }] })");
  const std::string wrapping = resource("Telo.Definition", "Wrapped", R"(capability: Telo.Invocable
resources: [{ kind: Self.Careful, metadata: { name: inner } }]
invoke: !ref inner
inputs: { n: !cel inputs.n }
result: { call: !cel result.work.result })");
  with_handler(
      extending + wrapping + resource("Self.Wrapped", "handler"), [](const kernel::KeyedRef& handler) {
        EXPECT_EQ(handler.invoke({"a"}, Map{{"n", 1}})["call"], Value{1});
        EXPECT_EQ(handler.invoke({"a"}, Map{{"n", 1}, {"dropped", 1}})["call"], Value{1});
        EXPECT_EQ(error_of([&] { handler.invoke({"a"}, Map{{"n", 2}}); }).code(), "EFFECT_KEY_MISMATCH");
      });
  EXPECT_EQ(calls, 1);
}

TEST_F(HandedKey, AnyOtherHandlerIsRefusedAtStartUp) {
  EXPECT_THAT(refusal_of(resource("Run.Sequence", "handler", steps)),
              HasSubstr("make the handler a boundary"));
  EXPECT_THAT(refusal_of(resource("Effect.Scope", "handler", steps)),
              HasSubstr("make the handler a boundary"));
  EXPECT_THAT(refusal_of(resource("Effect.Boundary", "handler", steps + "key: k")),
              HasSubstr("a `key` of its own"));
  EXPECT_THAT(refusal_of(resource("Local.Workflow", "handler", steps + "journal: !ref journal\nrunId: r")),
              HasSubstr("a `runId` of its own"));
}

}  // namespace
}  // namespace ebb::testing

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "modules/durable-local/deploys/fit.hpp"
#include "modules/durable-local/journal/records.hpp"
#include "tests/histories/journal_folder.hpp"

namespace ebb::modules::durable_local {
namespace {

constexpr std::string_view kWaysToSteps = R"(
---
kind: Run.Sequence
metadata: { name: inner }
steps: [FIRST { name: a, invoke: !ref ok }, { name: end, invoke: !ref flaky }]
--- { kind: Keys.Store, metadata: { name: keys } }
--- { kind: Lease.Critical, metadata: { name: leased }, store: !ref keys, ttl: 1m, invoke: !ref inner }
--- { kind: Lease.Critical, metadata: { name: leasedTwice }, store: !ref keys, ttl: 1m, invoke: !ref leased }
--- { kind: Cache.View, metadata: { name: cached }, store: { kind: Cached.Store }, invoke: !ref templated }
--- { kind: Once.Once, metadata: { name: once }, store: !ref keys, claimTtl: 1m, ttl: 1m, invoke: !ref inner }
---
kind: Sql.Transaction
metadata: { name: atomic }
connection: { kind: SQLite.Connection, file: ":memory:" }
steps: !ref inner
---
kind: Run.Sequence
metadata: { name: scoped }
with: [{ kind: Run.Sequence, metadata: { name: local }, steps: [{ name: go, invoke: !ref inner }] }]
targets: [!ref local]
steps: []
---
kind: Run.Projection
metadata: { name: projected }
collection: [1]
steps: [{ name: go, invoke: !ref inner }]
--- { kind: Lib.Caller, metadata: { name: templated }, source: !ref inner }
--- { kind: Lib.Renamed, metadata: { name: derived }, of: !ref templated }
--- { kind: Lib.Plain, metadata: { name: extended }, steps: [{ name: go, invoke: !ref inner }] }
--- { kind: Lib.Prefaced, metadata: { name: based }, rest: !ref inner }
)";

constexpr std::string_view kTemplates = R"(
kind: Telo.Library
metadata: { name: Lib }
imports: { Run: "ebb:run" }
exports: { resources: [exported] }
---
kind: Telo.Definition
metadata: { name: Caller }
capability: Telo.Invocable
schema: { type: object, properties: { source: { x-telo-ref: { kind: Telo.Executable, use: call } } } }
resources:
  - kind: Run.Sequence
    metadata: { name: !cel "self.name + 'Body'" }
    steps:
      - { name: note, invoke: { kind: Run.Value, value: 1 } }
      - { name: go, invoke: !cel "self.source" }
invoke: { kind: Run.Sequence, name: !cel "self.name + 'Body'" }
---
kind: Telo.Definition
metadata: { name: Renamed }
extends: Self.Caller
schema: { type: object, properties: { of: { x-telo-ref: { kind: Telo.Executable, use: call } } } }
base: { source: !cel "self.of" }
--- { kind: Telo.Definition, metadata: { name: Plain }, extends: Run.Sequence }
---
kind: Telo.Definition
metadata: { name: Prefaced }
extends: Run.Sequence
schema: { type: object, properties: { rest: { x-telo-ref: { kind: Telo.Executable, use: call } } } }
base: { steps: [{ name: preface, invoke: { kind: Run.Value, value: 1 } }, { name: go, invoke: !cel "self.rest" }] }
---
kind: Run.Sequence
metadata: { name: exported }
steps: [FIRST { name: a, invoke: { kind: Run.Value, value: 1 } }, { name: end, throw: { code: END } }]
)";

std::string with_first_step(std::string_view documents, std::string_view step) {
  std::string text{documents};
  return text.replace(text.find("FIRST"), std::string_view{"FIRST"}.size(), step);
}

/// As a crash would have left it just before the failure.
History without_failure(History history) {
  std::erase_if(history, [&](const auto& entry) { return entry.first.ends_with("/throw"); });
  std::erase_if(
      history, [](const auto& entry) { return !decode_from_journal(entry.second.bytes)["error"].is_null(); });
  return history;
}

TEST(Outline, FindsTheStepsWhereTheKernelDoes) {
  // The place of the innermost steps. A collapsed region has none on record.
  const std::map<std::string, std::string> places{{"inner", "s"},
                                                  {"leased", "s"},
                                                  {"leasedTwice", "s"},
                                                  {"cached", "s/go"},
                                                  {"once", ""},
                                                  {"atomic", ""},
                                                  {"scoped", "s/targets/go"},
                                                  {"projected", "s/items/0/go"},
                                                  {"templated", "s/go"},
                                                  {"derived", "s/go/go"},
                                                  {"extended", "s/go"},
                                                  {"based", "s/go"},
                                                  {"Lib.exported", "s"}};
  Workflows workflows;
  std::map<std::string, std::string> place_by_workflow;
  for (const auto& [target, place] : places) {
    const std::string name = fmt::format("flow{}", workflows.size());
    workflows[name] = fmt::format("[{{ name: s, invoke: !ref {}, inputs: {{ key: {}, {} }} }}]", target, name,
                                  target == "leasedTwice" ? "inputs: { key: second }" : "");
    place_by_workflow[name] = place;
  }
  const JournalFolder before{workflows, with_first_step(kWaysToSteps, ""), with_first_step(kTemplates, "")};
  const std::string added = "{ name: new, value: 1 },";
  const JournalFolder after{workflows, with_first_step(kWaysToSteps, added),
                            with_first_step(kTemplates, added)};
  before.run();

  for (const auto& [name, place] : place_by_workflow) {
    const History history = without_failure(before.history(name));
    EXPECT_EQ(misfit(before.outline(name), history), std::nullopt) << workflows[name];
    const std::string expected =
        fmt::format("it has passed steps/{0}/a, but the manifest has steps/{0}/new before that", place);
    EXPECT_EQ(misfit(after.outline(name), history).value_or(""), place.empty() ? "" : expected)
        << workflows[name];
  }
}

TEST(Outline, HasOneBodyForEachResource) {
  constexpr std::size_t kLevels = 60;
  std::string resources;
  for (std::size_t level = 0; level < kLevels; ++level) {
    resources += fmt::format(
        "--- {{ kind: Run.Sequence, metadata: {{ name: level{0} }}, steps: [{{ name: a, invoke: !ref "
        "level{1} }}, "
        "{{ name: b, invoke: !ref level{1} }}] }}\n",
        level, (level + 1) % kLevels);
  }
  const JournalFolder folder{{{"flow", "[{ name: s, invoke: !ref level0 }]"}}, resources};
  EXPECT_EQ(folder.outline("flow").bodies.size(), kLevels);
}

TEST(Outline, EndsAtATemplateThatContainsItself) {
  const JournalFolder folder{{{"flow", "[{ name: s, invoke: { kind: Self.Endless } }]"}}, R"(
---
kind: Telo.Definition
metadata: { name: Endless }
capability: Telo.Invocable
resources: [{ kind: Run.Sequence, metadata: { name: body }, steps: [{ name: again, invoke: { kind: Self.Endless } }] }]
invoke: { kind: Run.Sequence, name: body }
)"};
  EXPECT_TRUE(std::holds_alternative<Outline::Unknown>(folder.outline("flow").bodies.back().form));
}

}  // namespace
}  // namespace ebb::modules::durable_local

// Steps whose shape fits a history, and whose texts may or may not.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "modules/durable-local/deploys/fit.hpp"
#include "tests/histories/journal_folder.hpp"
#include "tests/histories/written_history.hpp"

namespace ebb::modules::durable_local {
namespace {

const std::string kSequenceEnded = R"(s {"target": "an inline Run.Sequence"})";
const std::string kWithheld = R"( {"value": true, "withheld": true})";

struct Edit {
  /// Each `@` is 1 in the run's own steps, and 2 in today's.
  std::string steps;
  std::vector<std::string> history;
  /// A part of it.
  std::string verdict;
};

void expect_verdicts(const std::vector<Edit>& edits, const std::string& resources = "") {
  const auto release = [&](char number) {
    const auto fill_in = [&](std::string text) {
      std::ranges::replace(text, '@', number);
      return text;
    };
    Workflows workflows;
    for (const Edit& edit : edits)
      workflows[fmt::format("flow{}", workflows.size())] = "[" + fill_in(edit.steps) + "]";
    return JournalFolder{workflows, fill_in(resources)};
  };
  const JournalFolder own = release('1');
  const JournalFolder today = release('2');
  for (std::size_t i = 0; i < edits.size(); ++i) {
    SCOPED_TRACE(edits[i].steps);
    const std::string name = fmt::format("flow{}", i);
    const History history = WrittenHistory{edits[i].history}.history;
    EXPECT_EQ(misfit(today.outline(name), history), std::nullopt) << "by its shape alone";
    const Prints prints{own.fingerprint(name), today.fingerprint(name)};
    EXPECT_THAT(misfit(today.outline(name), history, prints).value_or(kFits),
                ::testing::StartsWith(edits[i].verdict));
  }
}

std::string calling(std::string_view kind, std::string_view fields, std::string_view more = "") {
  return fmt::format("{{ name: s, invoke: {{ kind: {}, {} }}, {} }}", kind, fields, more);
}

TEST(Reuse, ADecisionCountsIfItIsDataOrIsComputedAgain) {
  const std::string second = "{ name: i, if: false, then: [], elseif: [{ if: !cel '@ > 0', then: [] }] }";
  const std::string call = "{ name: a, invoke: !ref wait, inputs: { n: @ } }";
  const std::string ended = R"(a {"target": "Durable.Await 'wait'"})";
  const std::string each = calling("Run.Iteration", "collection: [@], steps: []");
  expect_verdicts({
      {"{ name: v, value: @ }", {"v/value"}, "it has recorded the `value` of steps/v,"},
      {"{ name: v, value: @ }", {"v/value fails"}, kFits},
      {"{ name: v, value: @ }", {}, kFits},
      {"{ name: v, value: 0 }, { name: v, value: @ }", {"v/value"}, kFits},
      {"{ name: v, value: @ }, { name: v, value: 0 }",
       {"v/value"},
       "it has recorded the `value` of steps/v,"},
      {"{ name: t, throw: { code: E@ } }", {"t/throw"}, "it has recorded the `throw` of steps/t,"},
      {each, {"s/inputs", "s/collection"}, "it has recorded the `collection` of steps/s,"},
      {second, {R"(i/if {"value": false})", "i/if[1]"}, kFits},
      {second, {R"(i/if {"value": false})", "i/if[1]" + kWithheld}, "it must compute the `if[1]` of steps/i"},
      {call, {"a/inputs", ended}, kFits},
      {call, {"a/inputs" + kWithheld, ended}, "it must compute the `inputs` of steps/a"},
      {calling("Durable.Await", "token: t@"), {"s/inputs", "s/terms"}, kFits},
      {calling("Durable.Await", "token: t@"),
       {"s/inputs", "s/terms" + kWithheld},
       "it must compute the `terms`"},
  });
}

TEST(Reuse, AStepIsInHandBetweenItsAttempts) {
  const std::string retried = "{ name: a, invoke: !ref ok, inputs: { n: @ }, retry: { attempts: 3 } }";
  const std::string mended =
      calling("Run.Sequence", "steps: [{ name: v, value: @ }]", "retry: { attempts: 1 }");
  const std::string failed =
      R"(s {"target": "an inline Run.Sequence", "error": {"code": "E", "message": ""}})";
  expect_verdicts({
      {retried,
       {"a/inputs", "a call fails"},
       "it has reached steps/a, but the manifest has changed its `inputs`"},
      {retried, {"a/inputs", "a call fails", "a/~backoff"}, "it has reached steps/a,"},
      {retried, {"a call fails", "a/~backoff"}, kFits},
      {mended, {"s/inputs", failed, "s/~backoff"}, kFits},
  });
}

TEST(Reuse, AFinishedCallCountsByWhatMakesItsResult) {
  const std::vector<std::string> ended{"s/inputs", kSequenceEnded};
  const auto sequence = [](std::string_view steps, std::string_view more = "") {
    return calling("Run.Sequence", fmt::format("steps: [{}]", steps), more);
  };
  const std::string inside = "it has passed steps/s, but the manifest has changed the steps inside";
  const std::string result = "it has passed steps/s, but the manifest has changed what makes its result";
  expect_verdicts(
      {
          {sequence("{ name: v@, value: 0 }"), ended, inside},
          {sequence("{ name: w, while: false, do: [{ name: v, value: @ }] }"), ended, inside},
          {sequence("{ name: a, invoke: !ref ping }"), ended, inside},
          {sequence("{ name: a, invoke: !ref wait, inputs: { n: @ }, when: !cel '@ > 0' }"), ended, kFits},
          {sequence("", "inputs: { n: @ }"), ended,
           "it has passed steps/s, but the manifest has changed the `inputs`"},
          {calling("Run.Sequence", "steps: [], outputs: { n: @ }"), ended, result},
          {calling("Run.Value", "value: @"), {"s/inputs", R"(s {"target": "an inline Run.Value"})"}, result},
      },
      R"(
--- { kind: Run.Sequence, metadata: { name: ping }, steps: [{ name: a, invoke: !ref pong }] }
--- { kind: Run.Sequence, metadata: { name: pong }, steps: [{ name: v, value: @ }] }
)");
}

TEST(Reuse, StepsThatAreStoredAsAWholeCountAsAWhole) {
  const std::string rare = "{ name: i, if: false, then: [{ name: v, value: @ }] }";
  const std::string loop = "{ name: w, while: true, do: [" + rare + "] }";
  const std::string turn = R"(/~turn {"value": {"turn": 8, "occurrences": {}}})";
  expect_verdicts({
      {loop, {"w/while", R"(w/do/i/if {"value": false})"}, kFits},
      {loop, {"w" + turn}, "it has results of the steps inside steps/w,"},
      {calling("Run.Loop", "condition: true, steps: [" + rare + "]"),
       {"s/inputs", "s" + turn},
       "it has results of the steps inside steps/s,"},
      {calling("Run.Loop", "condition: true, steps: [], outputs: { n: @ }"), {"s/inputs", "s" + turn}, kFits},
      {calling("Durable.Idempotent", "reason: r, steps: [" + rare + "]"),
       {"s/inputs", "/collapsed/steps/s"},
       "it has results of the steps inside steps/s,"},
  });
}

TEST(Reuse, ARunThatIsPastWhatTheOutlineTellsDoesNotFit) {
  const std::string steps = "{ name: k, switch: x, cases: { x: [] } }, { name: v, value: 0 }";
  expect_verdicts({
      {steps, {"k/switch" + kWithheld}, kFits},
      {steps, {"k/switch" + kWithheld, "v/value"}, "the manifest has changed, and only running steps/k"},
  });
}

}  // namespace
}  // namespace ebb::modules::durable_local

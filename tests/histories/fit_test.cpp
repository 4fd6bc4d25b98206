#include "modules/durable-local/deploys/fit.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "tests/histories/journal_folder.hpp"
#include "tests/histories/written_history.hpp"
#include "tests/support/errors.hpp"

namespace ebb::modules::durable_local {
namespace {

struct FitCase {
  std::string what;
  std::string steps;
  std::vector<std::string> history;
  std::string verdict;
};

void expect_verdicts(const std::vector<FitCase>& cases) {
  Workflows workflows;
  for (const FitCase& one : cases) workflows[fmt::format("flow{}", workflows.size())] = "[" + one.steps + "]";
  const JournalFolder folder{workflows};
  for (std::size_t i = 0; i < cases.size(); ++i) {
    const Outline outline = folder.outline(fmt::format("flow{}", i));
    const WrittenHistory written{cases[i].history};
    EXPECT_EQ(misfit(outline, written.history).value_or(kFits), cases[i].verdict) << cases[i].what;
    EXPECT_EQ(misfit(outline, written.in_format_1()).has_value(), cases[i].verdict != kFits) << cases[i].what;
  }
}

std::string call_step(std::string_view name, std::string_view more = "") {
  return fmt::format("{{ name: {}, invoke: !ref ok, {} }}, ", name, more);
}

/// The step `s`, which calls a resource of `kind` that is written in place.
std::string step_into(std::string_view kind, std::string_view steps, std::string_view more = "") {
  return fmt::format("{{ name: s, invoke: {{ kind: {}, steps: [{}], {} }} }}, ", kind, steps, more);
}

const std::string kA = call_step("a");
const std::string kB = call_step("b");
const std::string kNew = call_step("new");

TEST(Fit, OnlyStepsBeforeTheFrontierMatter) {
  const std::vector<std::string> at_b{"a/inputs", "a call", "b/inputs"};
  expect_verdicts({
      {"an empty history", kNew, {}, kFits},
      {"unchanged", kA + kB, at_b, kFits},
      {"added after", kA + kB + kNew, at_b, kFits},
      {"added before", kNew + kA + kB, at_b,
       "it has passed steps/a, but the manifest has steps/new before that"},
      {"added between", kA + kNew + kB, at_b,
       "it has reached steps/b, but the manifest has steps/new before that"},
      {"a passed step removed", kB, at_b, "it has passed steps/a, but the manifest has steps/b before that"},
      {"the step in hand removed", kA, at_b,
       "it has reached steps/b, but the manifest does not come to that"},
      {"swapped", kB + kA, at_b, "it has passed steps/a, but the manifest has steps/b before that"},
      {"another form", "{ name: a, value: 1 }, " + kB, at_b,
       "it has passed steps/a, but the manifest has given steps/a another form"},
      {"a guard added", call_step("a", "when: true") + kB, at_b,
       "it has passed steps/a, but the manifest has given steps/a another form"},
      {"a guard that held removed", kA, {"a/when", "a/inputs", "a call"}, kFits},
      {"another target", "{ name: a, invoke: !ref other }, " + kB, at_b,
       "it called Run.Value 'ok' at steps/a, but the manifest calls Run.Value 'other' there"},
      {"one name twice", kA + kA, {"a/inputs", "a call", "a[1]/inputs"}, kFits},
      {"notes and deliveries",
       kNew,
       {"a/~deadline", "a/delivery", "b/~turn", "/collapsed/steps/c", "/override/1"},
       kFits},
  });
}

TEST(Fit, AStepInHandMustCallTheSame) {
  const std::string calls_other = R"(a/inputs {"value": {}, "calls": "Run.Value 'other'"})";
  expect_verdicts({
      {"the same", "{ name: a, invoke: !ref other }", {calls_other}, kFits},
      {"another",
       kA,
       {calls_other},
       "it is calling Run.Value 'other' at steps/a, but the manifest calls Run.Value 'ok' there"},
      {"between attempts",
       call_step("a", "retry: { attempts: 1 }"),
       {calls_other, "a call fails", "a/~backoff"},
       "it is calling Run.Value 'other' at steps/a, but the manifest calls Run.Value 'ok' there"},
      {"finished", kA, {calls_other, "a call"}, kFits},
      {"format 1 does not say", "{ name: a, invoke: !ref other }", {"a/inputs"}, kFits},
  });
}

TEST(Fit, RetriesMustGoAsFarAsTheyWent) {
  const std::vector<std::string> third{"a/inputs", "a call fails", "a/~backoff", "a/~retry call fails",
                                       "a/~backoff[1]"};
  const std::vector<std::string> caught{"t/try/a/inputs", "t/try/a call fails", "b/inputs"};
  const auto trying = [](std::string_view retry) {
    return "{ name: t, try: [" + call_step("a", retry) + "], catch: [] }, " + kB;
  };
  expect_verdicts({
      {"more attempts", call_step("a", "retry: { attempts: 5 }"), third, kFits},
      {"fewer", call_step("a", "retry: { attempts: 1 }"), third,
       "it has passed steps/a, but the manifest stops at the failure of steps/a/~retry"},
      {"computed", call_step("a", "retry: { attempts: !cel variables.divisor }"), third, kFits},
      {"only a holder left", kA, {"a/holder"}, kFits},
      {"inputs forgotten", call_step("a", "retry: { attempts: 2 }"), {third.begin() + 1, third.end()}, kFits},
      {"added to a failure that was caught", trying("retry: { attempts: 1 }"), caught,
       "it has reached steps/b, but the manifest has steps/t/try/a before that"},
      {"added, but not for that code", trying("retry: { attempts: 1, nonRetryable: [FAILED] }"), caught,
       kFits},
      {"none after an interruption",
       "{ name: t, try: [" + call_step("a", "retry: { attempts: 1 }") + "], finally: [" + kB + "] }",
       {"t/try/a/inputs", "t/try/a call interrupted", "t/finally/b/inputs"},
       kFits},
  });
}

TEST(Fit, FollowsTheRecordedDecisions) {
  const auto choosing = [](const std::string& then, const std::string& second) {
    return "{ name: i, if: true, then: [" + then + "], elseif: [{ if: true, then: [" + second + "] }] }";
  };
  const std::vector<std::string> second{R"(i/if {"value": false})", "i/if[1]", "i/elseif[0]/then/a/inputs"};
  const std::string cases = "{ name: k, switch: x, cases: { x/y: [" + kA + "] }, default: [" + kB + "] }";
  const std::string guarded = "{ name: t, try: [" + kA + "], catch: [" + kNew + "], finally: [" + kB + "] }";
  expect_verdicts({
      {"a branch not taken", choosing(kNew, kA), second, kFits},
      {"the branch taken", choosing(kA, kB), second,
       "it has reached steps/i/elseif[0]/then/a, but the manifest has steps/i/elseif[0]/then/b before that"},
      {"a case", cases, {R"(k/switch {"value": "x/y"})", "k/cases/x/y/a/inputs"}, kFits},
      {"a case that is new",
       cases,
       {R"(k/switch {"value": "x/y"})", "k/default/b/inputs"},
       "it has reached steps/k/default/b, but the manifest has steps/k/cases/x/y/a before that"},
      {"a secret key", cases, {R"(k/switch {"value": {}, "withheld": true})", "k/cases/x/y/a/inputs"}, kFits},
      {"a failure runs catch",
       guarded,
       {"t/try/a/inputs fails", "t/finally/b/inputs"},
       "it has reached steps/t/finally/b, but the manifest has steps/t/catch/new before that"},
      {"an interruption does not", guarded, {"t/try/a/inputs interrupted", "t/finally/b/inputs"}, kFits},
      {"a try that had not begun",
       "{ name: o, try: [" + guarded + "], finally: [" + kB + "] }",
       {"o/try/t/~start interrupted", "o/finally/b/inputs"},
       kFits},
  });
}

TEST(Fit, LooksInsideACallOnlyWhileItIsInHand) {
  const std::vector<std::string> inside{"s/inputs", "s/a/inputs", "s/a call", "s/b/inputs"};
  std::vector<std::string> finished = inside;
  finished.emplace_back(R"(s {"target": "an inline Run.Sequence"})");
  const std::string each = "collection: [1]";
  const std::vector<std::string> items{"s/inputs",           "s/collection",        "s/items/~done",
                                       "s/items/1/a/inputs", "s/items/10/a/inputs", "s/items/10/a call",
                                       "s/items/10/b/inputs"};
  expect_verdicts({
      {"in hand", step_into("Run.Sequence", kNew + kA + kB), inside,
       "it has passed steps/s/a, but the manifest has steps/s/new before that"},
      {"its last step removed", step_into("Run.Sequence", kA), inside,
       "it has reached steps/s/b, but the manifest does not come to that"},
      {"finished", step_into("Run.Sequence", kNew), finished, kFits},
      {"a step called as a decision is",
       step_into("Run.Sequence", call_step("inputs")),
       {"s/inputs", "s/inputs[1]/inputs"},
       kFits},
      {"collapsed",
       step_into("Durable.Idempotent", kNew, "reason: r"),
       {"s/inputs", "/collapsed/steps/s", "s/region/id/value"},
       kFits},
      {"a sleep for a wait",
       "{ name: s, invoke: { kind: Durable.Sleep, for: 1s } }",
       {"s/inputs", "s/terms"},
       "it has reached steps/s, but the manifest has given steps/s another form"},
      {"after every item's frontier", step_into("Run.Iteration", kA + kB + kNew, each), items, kFits},
      {"before one item's frontier", step_into("Run.Iteration", kA + kNew + kB, each), items,
       "it has reached steps/s/items/10/b, but the manifest has steps/s/items/10/new before that"},
      {"endless turns without entries",
       step_into("Run.Loop", "{ name: t, try: [] }", "maxIterations: 1"),
       {"s/inputs", R"(s/maxIterations {"value": 1e18})", "s/b/inputs"},
       "it has reached steps/s/b, but the manifest does not come to that"},
  });
}

TEST(Fit, ALoopGoesOnFromItsCheckpoint) {
  const std::vector<std::string> turns{
      R"(w/~turn {"value": {"turn": 40, "occurrences": {"~turn": 1, "while": 40, "do": 40}}})", "w/while[40]",
      "w/do[40]/a/inputs"};
  const std::vector<std::string> loop{
      "s/inputs", R"(s/maxIterations {"value": 50})",
      R"(s/~turn {"value": {"turn": 40, "occurrences": {"inputs": 1, "a": 40}}})", "s/a[40]/inputs"};
  expect_verdicts({
      {"while", "{ name: w, while: true, do: [" + kA + kNew + "] }", turns, kFits},
      {"while, changed", "{ name: w, while: true, do: [" + kNew + kA + "] }", turns,
       "it has reached steps/w/do[40]/a, but the manifest has steps/w/do[40]/new before that"},
      {"Run.Loop", step_into("Run.Loop", kA + kNew, "maxIterations: 1"), loop, kFits},
      {"Run.Loop, changed", step_into("Run.Loop", kNew + kA, "maxIterations: 1"), loop,
       "it has reached steps/s/a[40], but the manifest has steps/s/new before that"},
  });
}

TEST(Fit, ThrowsForADamagedEntryThatItNeeds) {
  const Outline outline{{{"a", Outline::Call{{"Run.Value 'ok'", "Run.Value 'ok'"}}}}};
  History history = WrittenHistory{{"a/inputs", "a call"}}.history;
  history["steps/a/inputs"].bytes = Value::bytes("\xff");
  EXPECT_EQ(misfit(outline, history), std::nullopt);
  history["steps/a"].bytes = Value::bytes("\xff");
  EXPECT_EQ(testing::error_of([&] { misfit(outline, history); }).code(), "ERR_DURABLE_JOURNAL_CORRUPT");
}

}  // namespace
}  // namespace ebb::modules::durable_local

#include "modules/durable-local/replay/failed_steps.hpp"

#include <gtest/gtest.h>

#include "tests/histories/written_history.hpp"

namespace ebb::modules::durable_local {
namespace {

/// The entries to forget are marked with `-`.
using RetryCases = std::vector<std::pair<std::string, std::vector<std::string>>>;

void expect_forgotten(const RetryCases& cases) {
  for (const auto& [what, lines] : cases) {
    const WrittenHistory written{lines};
    EXPECT_EQ(entries_to_retry(written.history), written.marked) << what;
    EXPECT_EQ(entries_to_retry(written.in_format_1()), written.marked) << what << ", in format 1";
  }
}

TEST(FailedSteps, ForgetsTheChainOfTheFailure) {
  expect_forgotten({
      {"nothing", {}},
      {"a call", {"z/inputs", "z call", "b/when", "- b/inputs", "- b call fails"}},
      {"a decision", {"a/value", R"(i/if {"value": false})", "- i/if[1] fails"}},
      {"a throw", {"i/if", "- i/elseif[0]/then/t/throw"}},
      {"a key with a slash", {"k/switch", "- k/cases/x/y/a/inputs", "- k/cases/x/y/a call fails"}},
      {"steps named as a try's parts", {"i/if", "i/then/finally/value", "- i/then/try/value fails"}},
      {"a turn", {"w/while", "w/do/a/value", "w/while[1]", "- w/do[1]/a/value fails"}},
      {"inside a call",
       {"s/inputs", "s/a/inputs", "s/a call", "- s/b/inputs", "- s/b call fails", "- s call fails"}},
      {"a target", {"s/inputs", "s/targets call", "- s/targets[1] call fails", "- s call fails"}},
      {"a call's outputs", {"s/inputs", "s/a/inputs", "s/a call", "- s call fails"}},
      {"a call's first decision", {"- s/inputs", "- s/a/inputs fails", "- s call fails"}},
      {"a loop's condition",
       {"s/inputs", "s/condition", "s/a/value", "- s/condition[1] fails", "- s call fails"}},
      {"a loop's first decision after a checkpoint",
       {"s/inputs", "s/maxIterations", "s/~turn", "- s/a[40]/value fails", "- s call fails"}},
      {"deadlines", {"z/inputs", "- z/~deadline", "z call", "- b/inputs", "- b/~deadline", "- b call fails"}},
  });
}

TEST(FailedSteps, ForgetsOnlyTheLastAttempt) {
  expect_forgotten({
      {"of a plain call",
       {"- a/inputs", "a call fails", "a/~backoff", "a/~retry call fails", "a/~backoff[1]",
        "- a/~retry[1] call fails"}},
      {"of a sequence",
       {"s/inputs", "s/a/inputs", "s/a call fails", "s call fails", "s/~backoff", "- s/~retry/a/inputs",
        "- s/~retry/a call fails", "- s/~retry call fails"}},
      {"a later attempt succeeded", {"z/inputs", "z call fails", "z/~backoff", "z/~retry call", "- b/throw"}},
  });
}

TEST(FailedSteps, KeepsThePinsThatOthersKnow) {
  expect_forgotten({
      {"a wait that timed out", {"- w/inputs", "- w/terms", "- w/delivery fails", "- w call fails"}},
      {"an answer that was refused", {"- w/inputs", "- w/terms", "- w/delivery", "- w call fails"}},
      {"an answer to an interrupted wait", {"w/inputs", "w/terms", "w/delivery", "- w call interrupted"}},
      {"a sleep", {"- w/inputs", "- w/wakeAt", "- w call fails"}},
      {"a collection that is none", {"- s/inputs", "- s/collection", "- s call fails"}},
      {"a claim", {"- c/inputs", "c/holder", "- c call fails"}},
      {"a child run", {"- c/inputs", "c/run", "- c call fails"}},
      {"a child run without an id", {"- c/inputs", "- c/run fails", "- c call fails"}},
      {"a collapsed region",
       {"c/inputs", "/collapsed/steps/c", "c/region/id/value", "- c/region/w/terms",
        "- c/region/w/delivery fails", "- c call fails"}},
  });
}

TEST(FailedSteps, KeepsAFailureThatWasGoneOnFrom) {
  expect_forgotten({
      {"by a catch", {"t/try/a/value fails", "t/catch/c/value", "t/finally/f/value", "- b/value fails"}},
      {"by an empty catch", {"t/try/a/value fails", "t/finally/f/value", "- b/value fails"}},
      {"by a call", {"s/inputs", "s/a/value fails", "s call", "- b/value fails"}},
      {"before a failure that left no entry", {"t/try/a/value fails", "k/switch"}},
      {"before a call's own failure", {"s/inputs", "s/t/try/a/value fails", "- s call refused"}},
  });
}

TEST(FailedSteps, GoesBackPastAHandlerOnlyIfThatIsSafe) {
  expect_forgotten({
      {"finally runs again",
       {"t/try/z/value", "- t/try/a/value fails", "- t/finally/f/inputs", "- t/finally/f call"}},
      {"finally failed",
       {"t/try/a/value fails", "t/finally/e/inputs", "t/finally/e call", "- t/finally/f/value refused"}},
      {"finally was interrupted",
       {"- t/try/a/value fails", "- t/finally/e/value", "- t/finally/f/value interrupted"}},
      {"finally failed after an interruption", {"- t/try/a/value interrupted", "- t/finally/f/value fails"}},
      {"catch made no call",
       {"- t/try/a/inputs", "- t/try/a call fails", "- t/catch/i/if", "- t/catch/i/then/x/throw"}},
      {"catch made a call",
       {"t/try/a/inputs", "t/try/a call fails", "t/catch/c/inputs", "t/catch/c call", "- t/catch/x/throw",
        "- t/finally/f/value"}},
      {"catch failed in its call", {"t/try/a/value fails", "- t/catch/c/inputs", "- t/catch/c call fails"}},
  });
}

TEST(FailedSteps, ForgetsEachItemsFailure) {
  expect_forgotten({
      {"failed, interrupted and finished",
       {"s/inputs", "s/collection", "s/items/~done", "s/items/0/a/inputs", "s/items/0/a call",
        "- s/items/1/a/inputs", "- s/items/1/a call fails", "- s/items/2/t/try/w/inputs",
        "- s/items/2/t/try/w/terms", "- s/items/2/t/try/w/delivery interrupted",
        "- s/items/2/t/try/w call interrupted", "- s/items/2/t/finally/f/value",
        "- s/items/3/t/~start interrupted", "- s call fails"}},
      {"an item that format 1 left waiting",
       {"s/inputs", "s/collection", "s/items/0/w/inputs", "s/items/0/w/terms", "- s/items/1/x/throw",
        "- s call fails"}},
  });
}

}  // namespace
}  // namespace ebb::modules::durable_local

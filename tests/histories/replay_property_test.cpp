// What is read from a history must agree with what the real replay does with it.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "modules/durable-local/deploys/fit.hpp"
#include "modules/durable-local/journal/records.hpp"
#include "modules/durable-local/replay/failed_steps.hpp"
#include "tests/histories/journal_folder.hpp"
#include "tests/histories/random_steps.hpp"

namespace ebb::modules::durable_local {
namespace {

constexpr int kWorkflowsPerSeed = 40;
constexpr int kDepthOfSteps = 2;

bool was_refused_by_replay(const std::string& code) {
  return code == "ERR_DURABLE_MANIFEST_CHANGED" || code == "ERR_JOURNAL_ENTRY_MISMATCH";
}

std::string as_workflow(const RandomBlock& steps) {
  return "[" + to_yaml(steps) + "{ name: end, invoke: !ref wait }]";
}

class Replay : public ::testing::TestWithParam<int> {
 protected:
  Replay() {
    RandomSteps random{static_cast<std::uint32_t>(GetParam())};
    for (int i = 0; i < kWorkflowsPerSeed; ++i) {
      const std::string name = fmt::format("flow{}", i);
      const RandomBlock steps = random.block(kDepthOfSteps);
      original[name] = as_workflow(steps);
      edited[name] = as_workflow(random.edit(steps));
    }
  }

  Workflows original;
  Workflows edited;
};

TEST_P(Replay, RefusesJustTheHistoriesThatDoNotFit) {
  const JournalFolder before{original};
  const JournalFolder after{edited};
  before.run();
  after.run();
  std::map<std::string, History> histories;
  for (const auto& [name, steps] : original) histories[name] = before.history(name);
  // A run that began on the edited steps has no others to go back to.
  after.reopen(histories);
  after.run();

  int misfits = 0;
  for (const auto& [name, history] : histories) {
    SCOPED_TRACE(original[name] + "\nbecame\n" + edited[name]);
    EXPECT_EQ(misfit(before.outline(name), history), std::nullopt);
    const std::string verdict = misfit(after.outline(name), history).value_or("");
    // A failure makes a replay drop what it has not reached, without a word.
    if (verdict.find("stops at the failure") != std::string::npos) continue;
    EXPECT_EQ(!verdict.empty(), was_refused_by_replay(after.error_code(name))) << verdict;
    misfits += verdict.empty() ? 0 : 1;
  }
  EXPECT_THAT(misfits, ::testing::AllOf(::testing::Gt(0), ::testing::Lt(kWorkflowsPerSeed)));
}

History without_failed_steps(const History& whole) {
  History history = whole;
  for (const std::string& path : entries_to_retry(history)) {
    const Value entry = decode_from_journal(history.at(path).bytes);
    const bool is_finished_call = !entry["target"].is_null() && entry["error"].is_null();
    EXPECT_TRUE(!is_finished_call || path.find("/finally/") != std::string::npos)
        << path << " would be repeated";
    history.erase(path);
  }
  // The replay needs the inputs of a step that has earlier attempts.
  for (const auto& [path, recorded] : whole) {
    if (path.ends_with("/inputs") && history.contains(path.substr(0, path.rfind('/'))))
      history[path] = recorded;
  }
  return history;
}

TEST_P(Replay, GetsPastAFailureWhoseCauseIsGone) {
  // A `finally` that failed hides the failure before it, which takes a retry of its own.
  constexpr int kMostRetries = 4;
  const JournalFolder folder{original};
  folder.run(/*divisor=*/0);
  for (int retries = 0;; ++retries) {
    std::map<std::string, History> reopened;
    bool is_mended = true;
    for (const auto& [name, steps] : original) {
      const std::string code = folder.error_code(name);
      if (code.empty()) continue;
      SCOPED_TRACE(steps);
      ASSERT_FALSE(was_refused_by_replay(code));
      ASSERT_TRUE(code == "THROWN" || retries < kMostRetries) << code;
      is_mended = is_mended && code == "THROWN";
      reopened[name] = without_failed_steps(folder.history(name));
      EXPECT_EQ(misfit(folder.outline(name), reopened[name]), std::nullopt);
    }
    if (is_mended) {
      EXPECT_GT(retries, 0) << "no run had failed";
      return;
    }
    folder.reopen(reopened);
    folder.run(/*divisor=*/1);
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, Replay, ::testing::Range(1, 3));

}  // namespace
}  // namespace ebb::modules::durable_local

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

/// A call that was made again would have a later time.
void expect_calls_are_kept(const History& before, const History& after) {
  for (const auto& [path, recorded] : before) {
    if (decode_from_journal(recorded.bytes)["target"].is_null()) continue;
    // A call that ends may take its entries to the archive.
    if (const auto kept = after.find(path); kept != after.end()) {
      EXPECT_EQ(kept->second.at, recorded.at) << path << " was made again";
    }
  }
}

TEST_P(Replay, GoesOnWithTodaysStepsJustWhereTheyFitAndElseWithItsOwn) {
  const JournalFolder before{original};
  const JournalFolder after{edited};
  before.run();
  std::map<std::string, History> histories;
  for (const auto& [name, steps] : original) histories[name] = before.history(name);
  after.take_journal_of(before);
  after.reopen(histories);
  after.run();

  std::map<bool, int> edits_by_fit;
  for (const auto& [name, history] : histories) {
    SCOPED_TRACE(original[name] + "\nbecame\n" + edited[name]);
    const Prints prints{before.fingerprint(name), after.fingerprint(name)};
    EXPECT_EQ(misfit(before.outline(name), history, {prints.own, prints.own}), std::nullopt);
    EXPECT_EQ(after.column(name, "held"), "");
    expect_calls_are_kept(history, after.history(name));
    if (original[name] == edited[name]) continue;

    const std::optional<std::string> verdict = misfit(after.outline(name), history, prints);
    ++edits_by_fit[!verdict];
    // A replay that halts on today's steps falls back on the run's own, and so leaves its version.
    EXPECT_EQ(after.column(name, "version") == before.column(name, "version"), verdict.has_value())
        << verdict.value_or("it fits");
    if (!verdict) continue;
    EXPECT_EQ(after.column(name, "status"), before.column(name, "status"));
    EXPECT_EQ(after.error_code(name), before.error_code(name));
  }
  EXPECT_EQ(edits_by_fit.size(), 2) << "all the edits fit, or none";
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
      SCOPED_TRACE(steps);
      ASSERT_EQ(folder.column(name, "held"), "");
      const std::string code = folder.error_code(name);
      if (code.empty()) continue;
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

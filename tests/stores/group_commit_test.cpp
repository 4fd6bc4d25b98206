#include "ledger/stores/group_commit.hpp"

#include <algorithm>

#include "io/loop_group.hpp"
#include "tests/stores/fixture.hpp"

namespace ebb::ledger {
namespace {

/// Submits job 0 and, while that is being committed, jobs 1 to 3.
struct HeldUpCommits {
  std::vector<std::vector<int>> batches;
  std::vector<int> failed;

  explicit HeldUpCommits(const std::string& error_for_job_2) {
    io::Event entered;
    io::Event proceed;
    const auto commit = [&](std::span<int* const> jobs) {
      entered.set();
      proceed.wait();
      std::vector<int>& batch = batches.emplace_back();
      for (const int* job : jobs) batch.push_back(*job);
      if (!error_for_job_2.empty() && std::ranges::count(batch, 2) > 0) throw Error{error_for_job_2, "no"};
    };
    GroupCommit<int> commits{commit, [](const Error& error) { return error.code() == "BAD_JOB"; }};
    const auto submit = [&](int job) {
      return io::spawn([&, job]() mutable {
        try {
          commits.submit(job);
        } catch (const Error&) {
          failed.push_back(job);
        }
      });
    };
    io::run(
        [&] {
          const io::Task first = submit(0);
          entered.wait();
          const std::array<io::Task, 4> rest{submit(1), submit(2), submit(3),
                                             io::spawn([&] { proceed.set(); })};
        },
        1);
  }
};

TEST(GroupCommit, WhatArrivesDuringACommitSharesTheNext) {
  EXPECT_THAT(HeldUpCommits{""}.batches, ElementsAre(ElementsAre(0), ElementsAre(1, 2, 3)));
}

TEST(GroupCommit, OneBadJobFailsAlone) { EXPECT_THAT(HeldUpCommits{"BAD_JOB"}.failed, ElementsAre(2)); }

TEST(GroupCommit, AStoreInTroubleFailsTheBatchOnce) {
  const HeldUpCommits commits{"DOWN"};
  EXPECT_THAT(commits.failed, ElementsAre(1, 2, 3));
  EXPECT_EQ(commits.batches.size(), 2);
}

}  // namespace
}  // namespace ebb::ledger

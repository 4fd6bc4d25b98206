// The conformance suite: leases and claims.
#include <algorithm>
#include <future>
#include <set>

#include "tests/stores/fixture.hpp"

namespace ebb::ledger {
namespace {

Summary due_from(std::int64_t time, std::vector<std::string> needs = {}) {
  return {ScopeStatus::RollingBack, kUnfinishedRollback, "", at(time), std::move(needs)};
}

TEST_P(StoreSuite, Scenario66_ALeaseHoldsUntilItsLastInstant) {
  EXPECT_EQ(store_->join("cy", Millis{50}), at(100));
  write(first_write("t", "cy"));

  site_->set_clock(at(149));
  EXPECT_THAT(store_->claim_due("bob", {"shop"}), IsEmpty());
  EXPECT_EQ(store_->claim("bob", "t"), ClaimResult::Busy);
  EXPECT_EQ(head("t").summary.attention, 0);

  site_->set_clock(at(150));
  EXPECT_EQ(head("t").summary.attention, kOwnerLost);
  EXPECT_THAT(store_->claim_due("bob", {"shop"}), ElementsAre("t"));
  EXPECT_EQ(write(next_write("t", 2, "cy")), WriteResult::Fenced);
  EXPECT_EQ(write(first_write("new", "cy")), WriteResult::Fenced);
  EXPECT_FALSE(store_->renew("cy", kLongLease));
  EXPECT_EQ(write(next_write("t", 2, "bob")), WriteResult::Done);
}

TEST_P(StoreSuite, Scenario67_AReleasedTreeIsFreeAtOnceAndAFinishedOneIsNeverDue) {
  write(releasing(first_write("finished"), {ScopeStatus::Completed}));
  write(releasing(first_write("t"), due_from(100)));
  ASSERT_THAT(store_->claim_due("ann", {"shop"}), ElementsAre("t"));
  EXPECT_THAT(store_->claim_due("bob", {"shop"}), IsEmpty());

  store_->give_up("ann", "t", due_from(100));
  EXPECT_THAT(store_->claim_due("bob", {"shop"}), ElementsAre("t"));
}

TEST_P(StoreSuite, ALapsedOwnerThatNobodyRemovedGoesOn) {
  store_->join("cy", Millis{50});
  write(first_write("t", "cy"));
  site_->set_clock(at(500));

  EXPECT_THAT(store_->claim_due("cy", {"shop"}), IsEmpty());
  EXPECT_EQ(write(next_write("t", 2, "cy")), WriteResult::Done);
  EXPECT_EQ(store_->renew("cy", Millis{50}), at(500));
  EXPECT_EQ(store_->claim("bob", "t"), ClaimResult::Busy);
}

TEST_P(StoreSuite, ClaimingOneTreeRemovesItsLapsedOwnerFromAll) {
  store_->join("cy", Millis{50});
  Write other = first_write("other", "cy");
  other.summary = due_from(900, {"refund@1"});
  write(other);
  write(first_write("t", "cy"));
  site_->set_clock(at(150));

  EXPECT_EQ(store_->claim("bob", "t"), ClaimResult::Claimed);
  EXPECT_EQ(store_->claim("bob", "t"), ClaimResult::Claimed);
  EXPECT_THAT(store_->owned_by("bob"), ElementsAre("t"));
  EXPECT_EQ(head("other").owner, "");
  EXPECT_EQ(
      head("other").summary,
      (Summary{ScopeStatus::RollingBack, kUnfinishedRollback | kOwnerLost, "", at(150), {}, "", at(150)}));
}

TEST_P(StoreSuite, ARemovedOwnerTakesNothing) {
  write(first_write("t"));
  store_->leave("ann");
  store_->leave("ann");

  EXPECT_EQ(head("t").summary.attention, kOwnerLost);
  EXPECT_EQ(store_->claim("ann", "t"), ClaimResult::Busy);
  EXPECT_THAT(store_->claim_due("ann", {"shop"}), IsEmpty());
  EXPECT_THAT(store_->owned_by("ann"), IsEmpty());
  EXPECT_THAT(store_->claim_due("bob", {"shop"}), ElementsAre("t"));
}

TEST_P(StoreSuite, DueTreesComeLongestDueFirstToThoseWithTheHandlers) {
  write(releasing(first_write("a"), due_from(100)));
  write(releasing(first_write("b"), due_from(10, {"refund@1", "release@1"})));
  write(releasing(first_write("c"), due_from(20, {"refund@1"})));
  write(releasing(first_write("d"), due_from(30)));
  write(releasing(first_write("later"), due_from(101)));

  EXPECT_THAT(store_->claim_due("bob", {"bank", {"refund@1", "release@1"}}), IsEmpty());
  EXPECT_THAT(store_->claim_due("bob", {"shop", {"refund@1", "release@2"}, 2}), ElementsAre("c", "d"));
  EXPECT_THAT(store_->claim_due("bob", {"shop"}), ElementsAre("a"));
  EXPECT_THAT(store_->claim_due("ann", {"shop", {"release@1", "refund@1"}}), ElementsAre("b"));
  EXPECT_THAT(store_->owned_by("bob"), ElementsAre("a", "c", "d"));
}

TEST_P(StoreSuite, OnlyTheOwnerGivesUpAndTheStatusStays) {
  write(first_write("t"));
  const Summary summary{ScopeStatus::Completed, kUnreadable, "damaged", at(900), {"refund@1"}};
  store_->give_up("bob", "t", summary);
  EXPECT_EQ(head("t").owner, "ann");

  site_->set_clock(at(200));
  store_->give_up("ann", "t", summary);
  EXPECT_EQ(head("t").owner, "");
  EXPECT_EQ(head("t").updated_at, at(200));
  EXPECT_EQ(head("t").summary, (Summary{ScopeStatus::Open, kUnreadable, "damaged", at(900), {"refund@1"}}));
}

TEST_P(StoreSuite, GivingUpKeepsLateNewsUnlessTheTreeCannotBeRead) {
  write(first_write("t"));
  store_->post_news("t", {"late"});
  store_->give_up("ann", "t", {.attention = kOwnerLost, .needs = {"refund@1"}});
  EXPECT_EQ(head("t").summary,
            (Summary{ScopeStatus::Open, kOwnerLost | kLateNews, "", at(100), {}, "", at(100)}));

  store_->claim("ann", "t");
  store_->give_up("ann", "t", {.attention = kUnreadable});
  EXPECT_EQ(head("t").summary, (Summary{ScopeStatus::Open, kUnreadable}));
}

TEST_P(StoreSuite, RacingWorkersTakeEachOrphanOnce) {
  std::vector<Write> orphans;
  for (int tree = 1000; tree < 1200; ++tree) orphans.push_back(first_write(std::to_string(tree), "cy"));
  store_->join("cy", Millis{50});
  store_->write(orphans);
  site_->set_clock(at(150));

  std::vector<std::shared_ptr<Store>> processes;
  std::vector<std::future<std::vector<std::string>>> workers;
  for (const char* owner : {"w1", "w2", "w3", "w4"}) {
    processes.push_back(site_->open());
    workers.push_back(std::async(std::launch::async, [store = processes.back(), owner] {
      store->join(owner, kLongLease);
      std::vector<std::string> all;
      for (std::vector<std::string> some; !(some = store->claim_due(owner, {"shop", {}, 7})).empty();) {
        all.insert(all.end(), some.begin(), some.end());
      }
      return all;
    }));
  }
  std::multiset<std::string> taken;
  for (auto& worker : workers) std::ranges::copy(worker.get(), std::inserter(taken, taken.end()));
  EXPECT_EQ(taken.size(), orphans.size());
  EXPECT_EQ(std::ranges::adjacent_find(taken), taken.end());
}

TEST_P(StoreSuite, NoTreeIsLeftWithAnOwnerThatWasRemovedWhileItWrote) {
  const std::shared_ptr<Store> other = site_->open();
  for (int round = 0; round < 10; ++round) {
    const std::string owner = "frozen" + std::to_string(round);
    store_->join(owner, Millis{0});
    auto writer = std::async(std::launch::async, [&] {
      int trees = 0;
      while (trees < 30 &&
             write(first_write(owner + "-" + std::to_string(trees), owner)) == WriteResult::Done)
        ++trees;
      return trees;
    });
    std::size_t taken = 0;
    const auto take = [&] { taken += other->claim_due("bob", {"shop", {}, 100}).size(); };
    while (writer.wait_for(Millis{1}) != std::future_status::ready) take();
    take();
    ASSERT_EQ(taken, writer.get());
    ASSERT_THAT(store_->owned_by(owner), IsEmpty());
  }
}

}  // namespace
}  // namespace ebb::ledger

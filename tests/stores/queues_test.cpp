// The conformance suite: queues of due trees, and a clock that steps back.
#include "tests/stores/fixture.hpp"

namespace ebb::ledger {
namespace {

constexpr std::int64_t kAnHourOn = 3'600'000;

Summary queued(std::string queue, std::int64_t due_at, std::int64_t since = 0) {
  return {.due_at = at(due_at), .queue = std::move(queue), .due_since = at(since)};
}

TEST_P(StoreSuite, AQueueAndItsTimeAreKeptByEveryKindOfWrite) {
  const Summary first = queued(std::string(1024, 'q'), 900, 80);
  write(releasing(first_write("t"), first));
  EXPECT_EQ(head("t").summary, first);

  store_->claim("ann", "t");
  write(releasing(next_write("t", 2), queued("é'\"", 901, 81)));
  EXPECT_EQ(store_->list({}).at(0).summary, queued("é'\"", 901, 81));

  store_->claim("ann", "t");
  store_->give_up("ann", "t", queued("third", 902, 82));
  EXPECT_EQ(head("t").summary, queued("third", 902, 82));
}

TEST_P(StoreSuite, AClaimTakesFromOneQueueAtEitherEnd) {
  write(releasing(first_write("plain"), queued("", 5)));
  for (const int due_at : {10, 20, 30, 40, 101})
    write(releasing(first_write(std::to_string(due_at)), queued("slow", due_at)));

  EXPECT_THAT(store_->claim_due("bob", {.name_space = "shop", .queue = "other"}), IsEmpty());
  EXPECT_THAT(store_->claim_due("bob", {"shop"}), ElementsAre("plain"));
  EXPECT_THAT(store_->claim_due("bob", {"shop", {}, 2, "slow", true}), ElementsAre("40", "30"));
  EXPECT_THAT(store_->claim_due("bob", {"shop", {}, 9, "slow"}), ElementsAre("10", "20"));
}

TEST_P(StoreSuite, OnlyQueuesWithAnUnownedDueTreeAreNamed) {
  for (const auto& [tree, summary] : {std::pair{"1", queued("", 5)},
                                      {"2", queued("b", 100)},
                                      {"3", queued("b", 7)},
                                      {"4", queued("a", 9)},
                                      {"5", queued("a", 500)},
                                      {"6", queued("ahead", 101)},
                                      {"7", queued("taken", 5)}})
    write(releasing(first_write(tree), summary));
  store_->claim("bob", "7");

  EXPECT_THAT(store_->due_queues("shop"), ElementsAre("a", "b"));
  EXPECT_THAT(store_->due_queues("bank"), IsEmpty());
}

TEST_P(StoreSuite, WhatTheStoreMakesDueGoesToTheOrdinaryQueue) {
  for (const char* tree : {"given up", "news", "orphan", "written"}) {
    Write held = first_write(tree);
    held.summary = queued("slow", 900, 50);
    write(held);
    if (held.tree != "orphan") store_->post_news(tree, {"late"});
  }
  EXPECT_EQ(head("news").summary.queue, "");
  EXPECT_EQ(head("news").summary.due_since, at(100));
  store_->give_up("ann", "given up", queued("slow", 900, 50));
  write(releasing(next_write("written", 2), queued("slow", 900, 50)));
  store_->leave("ann");

  for (const Head& found : store_->list({})) EXPECT_EQ(found.summary.due_since, at(100)) << found.id;
  EXPECT_THAT(store_->claim_due("bob", {"shop"}), ElementsAre("given up", "news", "orphan", "written"));
}

TEST_P(StoreSuite, ATreeFromBeforeTheClockSteppedBackIsDueNowInItsOwnQueue) {
  write(releasing(first_write("plain"), queued("", kAnHourOn + 250, kAnHourOn)));
  write(releasing(first_write("slow"), queued("slow", kAnHourOn, 2101)));
  write(releasing(first_write("waiting"), queued("", kAnHourOn, 2100)));

  EXPECT_THAT(store_->claim_due("bob", {"shop"}), ElementsAre("plain"));
  EXPECT_EQ(head("slow").summary, queued("slow", 100, 100));
  EXPECT_EQ(head("waiting").summary, queued("", kAnHourOn, 2100));
}

TEST_P(StoreSuite, ALeaseFromBeforeTheClockSteppedBackLastsItsLengthFromNow) {
  for (const bool by_worker : {true, false}) {
    const std::string name = by_worker ? "cy" : "di";
    const auto takes = [&] {
      return by_worker ? !store_->claim_due("bob", {"shop"}).empty()
                       : store_->claim("bob", name) == ClaimResult::Claimed;
    };
    site_->set_clock(at(kAnHourOn));
    store_->join(name, Millis{10});
    store_->renew(name, Millis{50});
    write(first_write(name, name));

    site_->set_clock(at(100));
    EXPECT_FALSE(takes());
    site_->set_clock(at(149));
    EXPECT_FALSE(takes());
    site_->set_clock(at(150));
    EXPECT_TRUE(takes());
  }
}

TEST(Attention, AConflictHasAName) { EXPECT_THAT(attention_names(kConflict), ElementsAre("conflict")); }

}  // namespace
}  // namespace ebb::ledger

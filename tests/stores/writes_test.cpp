// The conformance suite: writes, news and retention. A number in a name is the scenario that it pins.
#include <cmath>
#include <future>
#include <limits>

#include "io/loop_group.hpp"
#include "tests/stores/fixture.hpp"

namespace ebb::ledger {
namespace {

TEST_P(StoreSuite, GivesBackTheHead) {
  Write first = first_write("t");
  first.origin = Origin{"sh\"öp'", "check\\out,{}", ScopeKind::Run, at(7), "4bf92f35"};
  first.summary = Summary{
      ScopeStatus::RollingBack, kUnknownOutcome | kUnfinishedRollback, "NULL", at(500), {"a\"b@1", "c@2"}};
  ASSERT_EQ(write(first), WriteResult::Done);

  const Head found = site_->open()->load("t").value().head;
  EXPECT_EQ(found.id, "t");
  EXPECT_EQ(found.origin.name_space, "sh\"öp'");
  EXPECT_EQ(found.origin.name, "check\\out,{}");
  EXPECT_EQ(found.origin.kind, ScopeKind::Run);
  EXPECT_EQ(found.origin.created_at, at(7));
  EXPECT_EQ(found.origin.trace_id, "4bf92f35");
  EXPECT_EQ(found.summary, first.summary);
  EXPECT_EQ(found.owner, "ann");
  EXPECT_EQ(found.updated_at, at(100));
  EXPECT_FALSE(found.pruned);
}

TEST_P(StoreSuite, GivesBackPayloadsExactly) {
  const std::string awkward{"a\0\xff\\'", 5};
  Value deep = List{};
  for (int level = 2; level < kMaxStoredDepth; ++level) deep = List{deep};
  Write first = first_write("t");
  first.id = std::numeric_limits<std::int64_t>::min();
  first.entry.payloads = List{-0.0,
                              Value::uint(1),
                              awkward,
                              Value::bytes(awkward),
                              std::string(3 << 20, 'x'),
                              std::numeric_limits<std::uint64_t>::max(),
                              Timestamp{1, 2},
                              deep};
  write(first);

  const Entry found = store_->load("t").value().entries.at(0);
  EXPECT_EQ(found.records, first.entry.records);
  EXPECT_TRUE(found.payloads == first.entry.payloads);
  EXPECT_TRUE(std::signbit(found.payloads.as_list()[0].as_double()));
  EXPECT_TRUE(found.payloads.as_list()[1].is_uint());
  EXPECT_EQ(write(first), WriteResult::Done);
}

TEST_P(StoreSuite, FindsNothingUnderAnyOtherId) {
  write(first_write("t"));
  for (const std::string& id :
       {std::string{}, std::string{"T"}, std::string{"t\0", 2}, std::string{"\xff"}}) {
    EXPECT_FALSE(store_->load(id));
    EXPECT_EQ(store_->claim("bob", id), ClaimResult::Missing);
  }
}

TEST_P(StoreSuite, Scenario57_TheFirstCreationStands) {
  write(first_write("t"));
  Write other = first_write("t");
  other.id = 99;
  other.entry.records = "another key";
  EXPECT_EQ(write(other), WriteResult::Fenced);
  EXPECT_EQ(write(first_write("t")), WriteResult::Done);

  const StoredTree stored = store_->load("t").value();
  ASSERT_EQ(stored.entries.size(), 1);
  EXPECT_EQ(stored.entries[0].records, first_write("t").entry.records);
  EXPECT_THAT(listed({.name_space = "bank"}), IsEmpty());
}

TEST_P(StoreSuite, Scenario58_AStaleSequenceOrFenceIsRefused) {
  EXPECT_EQ(write(next_write("t", 2)), WriteResult::Fenced);
  EXPECT_EQ(write(first_write("t", "stranger")), WriteResult::Fenced);
  EXPECT_FALSE(store_->load("t"));

  write(first_write("t"));
  write(next_write("t", 2));
  Write stale = next_write("t", 2);
  stale.id = 99;
  EXPECT_EQ(write(stale), WriteResult::Fenced);
  EXPECT_EQ(write(next_write("t", 3, "bob")), WriteResult::Fenced);
  write(releasing(next_write("t", 3), {ScopeStatus::Closed}));
  EXPECT_EQ(write(next_write("t", 4)), WriteResult::Fenced);
  EXPECT_THAT(sequences("t"), ElementsAre(1, 2, 3));
}

TEST_P(StoreSuite, Scenario59_OfTwoRacingWritesExactlyOneCommits) {
  const std::shared_ptr<Store> other = site_->open();
  const auto race = [&](const Write& mine, Write theirs) {
    theirs.id = 99;
    auto their_result = std::async(std::launch::async, [&] { return write_one(*other, theirs); });
    EXPECT_NE(write(mine), their_result.get());
  };
  for (int round = 0; round < 20; ++round) {
    const std::string tree = std::to_string(round);
    race(first_write(tree), first_write(tree, "bob"));
    const Write last = releasing(next_write(tree, 2, head(tree).owner), {ScopeStatus::Closed});
    race(last, last);
    ASSERT_THAT(sequences(tree), ElementsAre(1, 2));
  }
}

TEST_P(StoreSuite, Scenario60_ARefusedWriteChangesNoRow) {
  write(first_write("t"));
  Write refused = releasing(next_write("t", 2, "bob"), {ScopeStatus::Closed, kUnknownOutcome});
  refused.resources = {{"order", "7"}};
  refused.compact = true;
  const std::vector<Write> batch{first_write("before"), refused, first_write("after")};

  EXPECT_THAT(store_->write(batch), ElementsAre(WriteResult::Done, WriteResult::Fenced, WriteResult::Done));
  EXPECT_THAT(sequences("t"), ElementsAre(1));
  EXPECT_EQ(head("t").summary, Summary{});
  EXPECT_EQ(head("t").owner, "ann");
  EXPECT_THAT(listed({.resource = ResourceKey{"order", "7"}}), IsEmpty());
}

TEST_P(StoreSuite, ARepeatIsRecognisedBeforeTheFenceAndAppliesNothing) {
  write(first_write("t"));
  const Write closing = releasing(next_write("t", 2), {ScopeStatus::Closed});
  write(closing);
  store_->leave("ann");
  store_->claim("bob", "t");

  EXPECT_EQ(write(closing), WriteResult::Done);
  EXPECT_EQ(write(first_write("t")), WriteResult::Done);
  EXPECT_EQ(head("t").owner, "bob");
  EXPECT_THAT(sequences("t"), ElementsAre(1, 2));
}

TEST_P(StoreSuite, CompactionKeepsPayloadsAndRefusesWhatItRemoved) {
  write(first_write("t"));
  Write with_payloads = next_write("t", 2);
  with_payloads.entry.payloads = "input";
  write(with_payloads);
  write(next_write("t", 3));
  Write compacting = next_write("t", 4);
  compacting.compact = true;
  write(compacting);

  EXPECT_EQ(write(next_write("t", 3)), WriteResult::Fenced);
  EXPECT_THAT(sequences("t"), ElementsAre(2, 4));
}

TEST_P(StoreSuite, FibersWriteAtOnce) {
  constexpr int kFibers = 64;
  io::run(
      [&] {
        std::vector<io::Task> tasks;
        tasks.reserve(kFibers);
        for (int fiber = 0; fiber < kFibers; ++fiber) {
          tasks.push_back(io::spawn_on(fiber, [&, tree = std::to_string(fiber)] {
            EXPECT_EQ(write(first_write(tree)), WriteResult::Done);
            EXPECT_EQ(write(next_write(tree, 2, "bob")), WriteResult::Fenced);
            EXPECT_EQ(write(releasing(next_write(tree, 2), {ScopeStatus::Closed})), WriteResult::Done);
            EXPECT_THAT(sequences(tree), ElementsAre(1, 2));
          }));
        }
        for (io::Task& task : tasks) task.join();
      },
      2);
  EXPECT_EQ(listed({.status = ScopeStatus::Closed}).size(), kFibers);
}

TEST_P(StoreSuite, NewsMakesATreeDueWhoeverOwnsIt) {
  store_->post_news("absent", {"lost"});
  EXPECT_FALSE(store_->load("absent"));

  write(releasing(first_write("t"), {ScopeStatus::Completed, kUnknownOutcome, "why", at(900), {"refund@1"}}));
  store_->post_news("t", {"first", "output"});
  store_->post_news("t", {"second"});

  const StoredTree stored = store_->load("t").value();
  EXPECT_EQ(stored.head.summary,
            (Summary{ScopeStatus::Completed, kUnknownOutcome | kLateNews, "why", at(100), {}, "", at(100)}));
  ASSERT_EQ(stored.news.size(), 2);
  EXPECT_EQ(stored.news[0].payloads, "output");
  EXPECT_EQ(stored.news[1].record, "second");
}

TEST_P(StoreSuite, ASummaryCannotHideNewsThatItsWriterHasNotRead) {
  write(first_write("t"));
  store_->post_news("t", {"late"});
  write(releasing(next_write("t", 2), {.status = ScopeStatus::Completed, .needs = {"refund@1"}}));
  EXPECT_EQ(head("t").summary, (Summary{ScopeStatus::Completed, kLateNews, "", at(100), {}, "", at(100)}));

  ASSERT_THAT(store_->claim_due("ann", {"shop"}), ElementsAre("t"));
  Write informed = releasing(next_write("t", 3), {ScopeStatus::Completed});
  informed.news_read = 1;
  write(informed);
  EXPECT_EQ(head("t").summary, Summary{ScopeStatus::Completed});
}

TEST_P(StoreSuite, Scenario64_PruningIsPagedAndKeepsTheRecords) {
  for (const char* tree : {"a", "b"}) {
    Write first = releasing(first_write(tree), {ScopeStatus::Closed});
    first.entry.payloads = "card";
    write(first);
  }
  const Pruned first_pass = store_->prune("shop", at(101), 1);
  const Pruned second_pass = store_->prune("shop", at(101), 1);
  EXPECT_EQ(std::tie(first_pass.trees, first_pass.truncated), std::tuple(1, true));
  EXPECT_EQ(std::tie(second_pass.trees, second_pass.truncated), std::tuple(1, false));
  EXPECT_EQ(store_->prune("shop", at(101), 1).trees, 0);

  for (const char* tree : {"a", "b"}) {
    const StoredTree stored = store_->load(tree).value();
    EXPECT_TRUE(stored.head.pruned);
    EXPECT_TRUE(stored.entries.at(0).payloads.is_null());
    EXPECT_EQ(stored.entries.at(0).records, first_write(tree).entry.records);
  }
}

TEST_P(StoreSuite, PruningSparesWhatMayStillBeNeeded) {
  Write owned = first_write("owned");
  owned.summary->status = ScopeStatus::Closed;
  write(owned);
  write(releasing(first_write("open"), {ScopeStatus::Open}));
  write(releasing(first_write("rolling back"), {ScopeStatus::RollingBack}));
  write(releasing(first_write("unsettled"), {ScopeStatus::Completed, kUnknownOutcome}));
  write(releasing(first_write("due"), {.status = ScopeStatus::Completed, .due_at = at(900)}));
  write(first_write("old"));
  store_->post_news("old", {"late", "output"});
  Write last = releasing(next_write("old", 2), {ScopeStatus::Completed});
  last.news_read = 1;
  write(last);
  site_->set_clock(at(200));
  write(releasing(first_write("young"), {ScopeStatus::Closed}));

  EXPECT_EQ(store_->prune("bank", at(200), 100).trees, 0);
  EXPECT_EQ(store_->prune("shop", at(200), 100).trees, 1);
  EXPECT_TRUE(head("old").pruned);
  EXPECT_TRUE(store_->load("old").value().news.at(0).payloads.is_null());
}

}  // namespace
}  // namespace ebb::ledger

// Open trees whose runs are missing, back, or have ended.
#include "ledger/worker/run_sweep.hpp"

#include "tests/ledger/runs.hpp"

namespace ebb::ledger::tests {
namespace {

class Sweeps : public JournalsTest {
 protected:
  std::size_t open_scopes() const {
    const Value shown = app.person.show(tree_of(app));
    return std::ranges::count_if(shown["scopes"].as_list(),
                                 [](const Value& scope) { return scope["status"] == "open"; });
  }
  void lose_a_waiting_run() {
    wait_in_boundary(app, app.step("a"));
    sweep_runs(app.core);
    ASSERT_EQ(head_of(app)["attention"], Value{List{"run_missing"}});
  }
};
EBB_ON_EVERY_STORE(Sweeps);

TEST_P(Sweeps, ListABoundaryWhoseRunIsMissingUntilItIsBack) {
  lose_a_waiting_run();
  Worker{app.core}.pass();
  app.store->entries_read = 0;
  sweep_runs(app.core);
  EXPECT_EQ(app.store->entries_read, 0);
  EXPECT_THAT(to_json(app.person.show(tree_of(app))["advice"]), HasSubstr("deleted or replaced"));

  first.runs[tree_of(app)].is_live = true;
  sweep_runs(start_with(first).core);
  EXPECT_THAT(app.attention(), IsEmpty());
  EXPECT_EQ(open_scopes(), 2);
  EXPECT_THAT(journal.undone(), IsEmpty());
}

TEST_P(Sweeps, ListAHeldRunAsHeldWhenItIsBack) {
  lose_a_waiting_run();
  first.runs[tree_of(app)] = {true, "its workflow is gone"};
  sweep_runs(start_with(first).core);
  EXPECT_EQ(head_of(app)["attention"], Value{List{"run_held"}});
  EXPECT_EQ(head_of(app)["reason"], "its workflow is gone");
}

TEST_P(Sweeps, UnlistAClosedScopeOnlyIfItsRunHasEnded) {
  execute_run(app, [] {}, true);
  list_held_run(app.core, tree_of(app), "too late");
  Process& sweeper = start_with(first);
  first.runs[tree_of(app)].is_live = true;
  sweep_runs(sweeper.core);
  EXPECT_EQ(app.attention().size(), 1);
  first.runs[tree_of(app)].is_live = false;
  sweep_runs(sweeper.core);
  EXPECT_THAT(app.attention(), IsEmpty());
}

TEST_P(Sweeps, LeaveTheRunsOfAJournalThatALiveOwnerServes) {
  Process& other = start_with(first);
  wait_in_boundary(other, other.step("a"));
  Process& sweeper = start_with(second);
  sweep_runs(sweeper.core);
  EXPECT_THAT(app.attention(), IsEmpty());
  other.die();
  sweep_runs(sweeper.core);
  EXPECT_EQ(app.attention().size(), 1);
}

TEST_P(Sweeps, ListARunThatItsOwnJournalLacks) {
  wait_in_boundary(app, app.step("a"));
  start_with(first);
  sweep_runs(start_with(first).core);
  EXPECT_EQ(app.attention().size(), 1);
}

TEST_P(Sweeps, DoNotTakeAJournalThatIsDownOrClosingForLost) {
  wait_in_boundary(app, app.step("a"));
  Process& sweeper = start_with(first);
  first.down = true;
  EXPECT_EQ(error_of([&] { sweep_runs(sweeper.core); }).code(), "DOWN");
  sweeper.core.lease().remove(first);
  sweep_runs(sweeper.core);
  EXPECT_THAT(app.attention(), IsEmpty());
}

TEST_P(Sweeps, LeaveARunThatNamesNoJournalWhileAnotherMayHaveIt) {
  wait_in_boundary(app, app.step("a"), kOrder, "");
  Process& other = start_with(first);
  start_with(second, {.name_space = "another application"});
  sweep_runs(app.core);
  EXPECT_THAT(app.attention(), IsEmpty());
  other.die();
  sweep_runs(app.core);
  EXPECT_EQ(app.attention().size(), 1);
}

TEST_P(Sweeps, CloseAMissingRunWithNothingAtStakeWhichCanStillComeBack) {
  const Step a = app.step("a");
  const Action wait_once = only(1, park);
  const auto body = [&] {
    scope_at(app, "steps", ScopeKind::Passive, [&] {
      wait_once();
      at("change", a);
    });
  };
  execute_run(app, [&] { error_of(body); });
  sweep_runs(app.core);
  EXPECT_EQ(open_scopes(), 0);
  execute_run(app, body, true);
  EXPECT_THAT(journal.lines(), ElementsAre("do a"));
  EXPECT_THAT(app.attention(), IsEmpty());
}

TEST_P(Sweeps, FinishTheTreeOfARunThatHasEnded) {
  Process& sweeper = start_with(first);
  wait_in_boundary(sweeper, sweeper.step("a"));
  first.runs[tree_of(app)].is_live = false;
  sweep_runs(sweeper.core);
  sweeper.work_until_calm();
  EXPECT_THAT(journal.undone(), ElementsAre("a"));
  EXPECT_EQ(open_scopes(), 0);
}

TEST_P(Sweeps, DoNotFinishARunThatIsRetriedMeanwhile) {
  Process& sweeper = start_with(first);
  wait_in_boundary(sweeper, sweeper.step("a"));
  for (const int answers_before_the_retry : {1, 2}) {
    first.runs[tree_of(app)].is_live = false;
    first.after_answering = [&, left = answers_before_the_retry]() mutable {
      if (--left != 0) return;
      first.runs[tree_of(app)].is_live = true;
      execute_run(sweeper, [] {});
    };
    sweep_runs(sweeper.core);
    EXPECT_EQ(open_scopes(), 2);
  }
}

TEST_P(Sweeps, ARollbackEndsAMissingRun) {
  lose_a_waiting_run();
  app.person.rollback(tree_of(app), "its journal is gone");
  sweep_runs(app.core);
  EXPECT_THAT(app.attention(), IsEmpty());
  EXPECT_EQ(open_scopes(), 0);
  EXPECT_THAT(journal.undone(), ElementsAre("a"));
}

TEST_P(Sweeps, ADismissalEndsAMissingRunAndKeepsItsChanges) {
  lose_a_waiting_run();
  app.person.dismiss(tree_of(app), "dealt with by hand");
  sweep_runs(app.core);
  Worker{app.core}.pass();
  EXPECT_THAT(app.attention(), IsEmpty());
  EXPECT_EQ(open_scopes(), 0);
  EXPECT_THAT(journal.undone(), IsEmpty());
}

TEST_P(Sweeps, PageThroughWaitingRunsAndReadOnlyTheOneThatIsMissing) {
  Process& sweeper = start_with(first);
  for (int number = 0; number < 510; ++number) {
    const RunIdentity earlier{std::to_string(number), "checkout", kOrder.created_at - Millis{1}};
    DurableRun{sweeper.core, earlier, hooks_of(sweeper)}.suspend();
    first.runs[DurableRun::ref(app.core, earlier).id].is_live = true;
  }
  wait_in_boundary(sweeper, sweeper.step("a"));
  const std::size_t entries_of_one = app.store->load(tree_of(app)).value().entries.size();
  sweep_runs(sweeper.core);
  EXPECT_EQ(sweeper.store->entries_read, entries_of_one);
  EXPECT_EQ(first.largest_question, 500);
  EXPECT_EQ(app.attention().size(), 1);
}

TEST_P(Sweeps, ComeAgainOnceAnEarlierOwnerMayHaveLapsed) {
  wait_in_boundary(app, app.step("a"));
  Process& earlier = start_with(first);
  Process& sweeper = start_with(second, {.lease = Millis{200}});
  second.after_answering = only(1, [&] { earlier.die(); });
  const CancellationSource ending;
  const auto sweeping =
      std::async(std::launch::async, [&] { keep_sweeping_runs(sweeper.core, ending.token(), {}); });
  eventually([&] { return !app.attention().empty(); });
  ending.cancel();
  sweeping.wait();
}

}  // namespace
}  // namespace ebb::ledger::tests

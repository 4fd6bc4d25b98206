// Processes that die, freeze or lose their store, and the worker that follows them.
#include "tests/ledger/fixture.hpp"

namespace ebb::ledger::tests {
namespace {

using Owners = LedgerTest;
EBB_ON_EVERY_STORE(Owners);

const auto kNeverLanded = [](const Value&, const Execution&) { return Verdict<Value>{Outcome::Failed}; };

/// The action's process is frozen in the middle of its send, while `meanwhile` runs. Returns the caller's
/// error.
Error freeze_during_send(Process& frozen, const Action& meanwhile, const Action& ending = [] {}) {
  const Step slow = frozen.step("slow", [&] {
    frozen.lose_lease();
    const ContextScope elsewhere{InvokeContext::root()};
    meanwhile();
    ending();
  });
  return error_of([&] {
    frozen.ledger.rollback_on_error([&](Boundary&) {
      slow();
      frozen.step("next")();
    });
  });
}

TEST_P(Owners, S68_Row10_AnotherProcessUndoesWhatADeadOneLeftOpen) {
  const ScopeRef ref = die_after(app, [&] {
    app.step("a")();
    ledger.rollback_on_error([&](Boundary&) { app.step("b")(); });
    app.step("c")();
  });
  Process& next = start();
  EXPECT_EQ(next.attention()[0]["attention"], Value{List{"owner_lost"}});
  for (const char* id : {"a", "b", "c"}) next.step(id);
  next.work_until_calm();
  EXPECT_THAT(journal.undone(), ElementsAre("c", "b", "a"));
  EXPECT_EQ(next.person.show(ref.id)["root"]["status"], Value{"completed"});
}

TEST_P(Owners, S68_TheWorkerGoesOnWhereARollbackWasInterrupted) {
  const ScopeRef ref = in_scope([&] {
    app.step("a")();
    in_scope([&] {
      app.step("b", {}, [&] { app.die(); })();
      app.step("c")();
    });
  });
  error_of([&] { ledger.rollback(ref); });
  Process& next = start();
  next.step("a");
  next.step("b", {}, {}, {.on_recover = {.idempotent = "keyed"}});
  next.work_until_calm();
  EXPECT_THAT(journal.undone(), ElementsAre("c", "b", "b", "a"));
  EXPECT_EQ(next.person.show(ref.id)["root"]["status"], Value{"completed"});
}

TEST_P(Owners, S70_AStoppingWorkerFinishesOnlyTheUnitInHand) {
  const CancellationSource aborted;
  aborted.cancel();
  Process& leaving = start({.shutdown = aborted.token()});
  const Step a = leaving.step("a");
  for (int scope = 0; scope < 2; ++scope) {
    leaving.ledger.scope([&](Boundary& passive) {
      a();
      passive.rollback();
    });
  }
  eventually([&] {
    app.core.lease().owner();
    return app.attention()[0]["dueAt"].as_int() < app.core.now().time_since_epoch().count();
  });
  Worker worker{app.core};
  app.step("a", {}, [&] { worker.stop(); });
  EXPECT_EQ(worker.pass(), 2);
  EXPECT_THAT(journal.undone(), ElementsAre("a"));
  EXPECT_EQ(app.person.list({.status = ScopeStatus::Completed}).size(), 1);
  EXPECT_EQ(app.person.list({.status = ScopeStatus::RollingBack}).size(), 1);
}

TEST_P(Owners, APassiveScopeOfADeadProcessIsListedButOnlyItsOpenBoundaryIsUndone) {
  error_of([&] {
    in_scope([&] {
      app.step("passive")();
      ledger.rollback_on_error([&](Boundary&) { app.step("kept")(); });
      die_after(app, [&] { app.step("open")(); });
    });
  });
  Process& next = start();
  for (const char* id : {"passive", "kept", "open"}) next.step(id);
  Worker{next.core}.pass();
  EXPECT_THAT(journal.undone(), ElementsAre("open"));
  const Value listed = next.attention()[0];
  EXPECT_EQ(listed["status"], Value{"closed"});
  EXPECT_EQ(listed["reason"],
            Value{"the process was lost after passive, in a scope that does not undo itself"});
}

TEST_P(Owners, Row08_AFencedProcessStartsNothingMoreAndThenServesAgain) {
  const Step a = app.step("a");
  const Error error = error_of([&] {
    ledger.rollback_on_error([&](Boundary&) {
      a();
      app.lose_lease();
      app.step("b")();
    });
  });
  EXPECT_EQ(error.code(), "EFFECT_OUTCOME_AMBIGUOUS");
  app.work_until_calm();
  ledger.rollback_on_error([&](Boundary&) { a(); });
  EXPECT_THAT(journal.lines(), ElementsAre("do a", "undo a", "do a"));
}

TEST_P(Owners, Row06_ALateSuccessReopensWhatWasThoughtFailed) {
  Process& next = start();
  Value output;
  next.step("slow", {}, {},
            {.recover = [&](const StepRecovery& recovery) { output = recovery.output; },
             .on_execute = {.verify = kNeverLanded}});
  EXPECT_EQ(freeze_during_send(app, [&] { next.work_until_calm(); }).code(), "EFFECT_OUTCOME_AMBIGUOUS");
  next.work_until([&] { return !journal.undone().empty() && next.attention().empty(); });
  EXPECT_THAT(journal.lines(), ElementsAre("do slow", "undo slow"));
  EXPECT_EQ(output, Value{"slow done"});
}

TEST_P(Owners, Row06_LateNewsRepeatsAnIdempotentUndoWithItsKey) {
  Process& next = start();
  std::set<std::string> keys;
  next.step("slow", {}, {},
            {.recover = [&](const StepRecovery& recovery) { keys.insert(recovery.idempotency_key); },
             .on_execute = {.idempotent = "keyed"},
             .on_recover = {.idempotent = "a delete"}});
  freeze_during_send(app, [&] { next.work_until_calm(); }, doubt);
  next.work_until([&] { return journal.undone().size() == 2 && next.attention().empty(); });
  EXPECT_THAT(journal.lines(), ElementsAre("do slow", "do slow", "undo slow", "undo slow"));
  EXPECT_EQ(keys.size(), 1);
}

TEST_P(Owners, LateNewsLeavesAnyOtherRepeatToAPerson) {
  Process& next = start();
  next.step("slow", {}, {}, {.on_execute = {.idempotent = "keyed"}});
  freeze_during_send(app, [&] { next.work_until_calm(); });
  next.work_until([&] { return !next.attention().empty() && next.attention()[0]["dueAt"].is_null(); });
  EXPECT_THAT(journal.undone(), ElementsAre("slow"));

  next.person.reconcile(to_text(next.attention()[0]["id"]) + "-r1",
                        {.outcome = Outcome::Failed, .reason = "the row is back"});
  next.work_until_calm();
  EXPECT_THAT(journal.undone(), ElementsAre("slow", "slow"));
}

TEST_P(Owners, ALateFailureSettlesItsOwnSend) {
  Process& next = start();
  next.step("slow");
  freeze_during_send(app, [&] { Worker{next.core}.pass(); }, boom);
  next.work_until_calm();
  EXPECT_THAT(journal.lines(), ElementsAre("do slow"));
}

TEST_P(Owners, ALateFailureSaysNothingOfAnotherOwnersRepeat) {
  Process& next = start();
  next.step("slow", only(2, doubt), {}, {.on_execute = {.idempotent = "keyed"}});
  freeze_during_send(app, [&] { Worker{next.core}.pass(); }, boom);
  next.work_until_calm();
  EXPECT_THAT(journal.undone(), ElementsAre("slow"));
}

TEST_P(Owners, Row09_ANewcomerLeavesALiveBoundaryAlone) {
  const Step a = app.step("a");
  ledger.rollback_on_error([&](Boundary& boundary) {
    a();
    Process& newcomer = start();
    newcomer.step("a");
    EXPECT_EQ(Worker{newcomer.core}.pass(), 0);
    EXPECT_THAT(newcomer.attention(), IsEmpty());
    newcomer.environment->hurried = true;
    EXPECT_EQ(error_of([&] { newcomer.ledger.rollback(boundary.ref()); }).code(), "EFFECT_SCOPE_BUSY");
    a();
  });
  EXPECT_THAT(journal.lines(), ElementsAre("do a", "do a"));
}

TEST_P(Owners, Row13_WithTheStoreDownNothingRunsAndNothingIsListedAsRunning) {
  const Step a = app.step("a");
  app.core.lease().owner();
  app.store->down = true;
  for (const Action& call :
       {Action{[&] { a(); }}, Action{[&] { ledger.rollback_on_error([&](Boundary&) { a(); }); }}}) {
    const Error error = error_of(call);
    EXPECT_EQ(error.code(), "EFFECT_STORE_UNAVAILABLE");
    EXPECT_THAT(error.message(), HasSubstr("the test store"));
  }
  app.store->down = false;
  app.core.hand_over_lost_trees();
  EXPECT_THAT(journal.lines(), IsEmpty());
  EXPECT_THAT(app.person.list({}), IsEmpty());
}

TEST_P(Owners, WritesWithoutAnAnswerAreRepeatedUntilTheirFateIsKnown) {
  const Step a = app.step("a", [&] { app.store->answers_to_lose = 2; });
  app.store->answers_to_lose = 2;
  const ScopeRef ref = ledger.rollback_on_error([&](Boundary& boundary) {
    a();
    return boundary.ref();
  });
  EXPECT_THAT(journal.lines(), ElementsAre("do a"));
  EXPECT_EQ(app.person.show(ref.id)["root"]["status"], Value{"closed"});
}

TEST_P(Owners, AnIntentOfUnknownFateIsNeverSentAndLeavesNoDoubtBehind) {
  const Step a = app.step("a");
  app.environment->hurried = true;
  const Error error = error_of([&] {
    ledger.rollback_on_error([&](Boundary&) {
      a();
      app.store->answers_to_lose = 1'000'000;
      app.step("b")();
    });
  });
  EXPECT_EQ(error.code(), "EFFECT_OUTCOME_AMBIGUOUS");
  app.store->answers_to_lose = 0;
  app.environment->hurried = false;
  app.core.lease().renew({});
  app.work_until([&] { return !journal.undone().empty() && app.attention().empty(); });
  EXPECT_THAT(journal.lines(), ElementsAre("do a", "undo a"));
}

TEST_P(Owners, Row12_ARunningWorkerOutlastsAnOutageAndAnUnansweredClaim) {
  die_after(app, [&] { app.step("a")(); });
  Process& next = start();
  next.step("a");
  next.store->down = true;
  next.store->lose_claim = true;
  const LedgerWorker worker = next.ledger.start_worker();
  eventually([&] { return next.log().find("keeps trying") != std::string::npos; });
  next.store->down = false;
  eventually([&] { return next.attention().empty(); });
  EXPECT_THAT(journal.undone(), ElementsAre("a"));
}

TEST_P(Owners, Row14_WorkWaitsForTheReleaseThatHasItsHandlers) {
  die_after(app, [&] {
    const Step dropped = app.step("dropped");
    dropped();
    dropped();
    app.step("kept")();
  });
  Process& release = start();
  release.step("kept");
  release.step("dropped", {}, {}, {.version = 2});
  Worker worker{release.core};
  EXPECT_THAT(release.lost_handlers(), ElementsAre("dropped@1", "dropped@1"));
  worker.pass();
  EXPECT_THAT(release.lost_handlers(), ElementsAre("dropped@1", "dropped@1"));
  EXPECT_THAT(release.attention()[0]["attention"].as_list(),
              ::testing::Contains(Value{"handler_unavailable"}));
  EXPECT_THAT(journal.undone(), IsEmpty());

  release.step("dropped");
  release.work_until_calm();
  EXPECT_THAT(journal.undone(), ElementsAre("kept", "dropped", "dropped"));
}

TEST_P(Owners, AnUnreadableScopeIsListedAndStopsNoOther) {
  const std::shared_ptr<Store> store = open();
  const std::string corrupt(26, '0');
  store->join("vandal", Millis{60'000});
  const Write write{.tree = corrupt,
                    .owner = "vandal",
                    .entry = {1, "rubbish"},
                    .origin = Origin{"local"},
                    .summary = Summary{}};
  store->write({&write, 1});
  store->leave("vandal");
  die_after(app, [&] { app.step("a")(); });

  Process& next = start();
  next.step("a");
  next.work_until([&] {
    return next.attention().size() == 1 && next.attention()[0]["attention"] == Value{List{"unreadable"}};
  });
  EXPECT_THAT(journal.undone(), ElementsAre("a"));
  next.person.dismiss(corrupt, "restored by hand");
  EXPECT_THAT(next.attention(), IsEmpty());
}

TEST_P(Owners, ANamespaceIsKeptExactlyOrRefused) {
  Process& before = start({.name_space = "orders-of-acme"});
  die_after(before, [&] { before.step("a")(); });
  register_secret("orders-of-acme");  // a password that is the application's name
  Process& next = start({.name_space = "orders-of-acme"});
  next.step("a");
  next.work_until_calm();
  EXPECT_THAT(journal.undone(), ElementsAre("a"));

  for (const std::string& name : {std::string(257, 'n'), std::string{"\xff"}, std::string{"a\0b", 3}})
    EXPECT_EQ(error_of([&] { start({.name_space = name}); }).code(), "EFFECT_INVALID");
}

}  // namespace
}  // namespace ebb::ledger::tests

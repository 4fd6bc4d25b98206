// Actions that are queued in a boundary, and sent once it is kept.
#include "ledger/calls/standing.hpp"
#include "tests/ledger/runs.hpp"

namespace ebb::ledger::tests {
namespace {

class AfterKept : public LedgerTest {
 protected:
  ReceiptRef keep_with(const Step& queued) {
    return ledger.rollback_on_error([&](Boundary&) { return queued.after_kept(); });
  }
  Outcome outcome(const ReceiptRef& receipt) { return ledger.receipt(receipt).outcome; }
  ScopeRef scope_of(const ReceiptRef& receipt) { return ledger.receipt(receipt).scope; }
  std::string reason() const { return to_text(app.attention()[0]["reason"]); }
};
EBB_ON_EVERY_STORE(AfterKept);

StepOptions refusing_every_error() {
  return {.on_execute = {.refused = [](const Error&) { return true; }}};
}

TEST_P(AfterKept, WaitsForTheOutermostBoundaryAndKeepsItsOrder) {
  const Step mail = app.irreversible("mail");
  const Step text = app.irreversible("text");
  ReceiptRef queued;
  ledger.rollback_on_error([&](Boundary&) {
    ledger.rollback_on_error([&](Boundary&) { in_scope([&] { queued = mail.after_kept(); }); });
    text.after_kept();
    app.step("charge")();
    EXPECT_EQ(outcome(queued), Outcome::Queued);
  });
  EXPECT_THAT(journal.lines(), ElementsAre("do charge", "do mail", "do text"));
  EXPECT_EQ(outcome(queued), Outcome::Succeeded);
  EXPECT_THAT(app.attention(), IsEmpty());
}

TEST_P(AfterKept, DoesNotWaitForAPassiveScopeOrOutsideAny) {
  const Step mail = app.irreversible("mail");
  in_scope([&] {
    EXPECT_EQ(outcome(keep_with(mail)), Outcome::Succeeded);
    EXPECT_EQ(outcome(mail.after_kept()), Outcome::Succeeded);
  });
  EXPECT_EQ(outcome(mail.after_kept()), Outcome::Succeeded);
}

TEST_P(AfterKept, ARollbackDropsItAndIsComplete) {
  const Step mail = app.irreversible("mail");
  ReceiptRef queued;
  const auto fails = [&](Boundary&) {
    app.step("charge")();
    queued = keep_with(mail);
    boom();
  };
  EXPECT_NE(error_of([&] { ledger.rollback_on_error(fails); }).code(), "EFFECT_ROLLBACK_PARTIAL");
  EXPECT_THAT(ledger.drain(), IsEmpty());
  EXPECT_THAT(journal.lines(), ElementsAre("do charge", "undo charge"));
  EXPECT_EQ(outcome(queued), Outcome::Dropped);
}

TEST_P(AfterKept, AnInnerRollbackDropsOnlyItsOwn) {
  const Step inner = app.irreversible("inner");
  ledger.rollback_on_error([&](Boundary&) {
    app.irreversible("outer").after_kept();
    ledger.rollback_on_error([&](Boundary& nested) {
      inner.after_kept();
      nested.rollback();
    });
  });
  EXPECT_THAT(journal.lines(), ElementsAre("do outer"));
}

TEST_P(AfterKept, ALaterRollbackIgnoresWhatIsSentAndDropsTheRest) {
  const ScopeRef scope = ledger.rollback_on_error([&](Boundary& boundary) {
    app.step("charge")();
    app.step("sent").after_kept();
    app.irreversible("failing", boom).after_kept();
    return boundary.ref();
  });
  const RollbackResult result = ledger.rollback(scope);
  EXPECT_EQ(result.status, RollbackStatus::Completed);
  EXPECT_THAT(statuses(result), ElementsAre("recovered"));
  EXPECT_THAT(ledger.drain(), IsEmpty());
  EXPECT_THAT(journal.lines(), ElementsAre("do charge", "do sent", "do failing", "undo charge"));
}

TEST_P(AfterKept, ItsUndoIsNeverSent) {
  const ReceiptRef queued = keep_with(app.step("mail"));
  EXPECT_EQ(ledger.recover(queued).status, UnitStatus::Irreversible);
  EXPECT_THAT(journal.lines(), ElementsAre("do mail"));
}

TEST_P(AfterKept, OneThatIsUnsentCanBeDroppedAlone) {
  const ReceiptRef failing = ledger.rollback_on_error([&](Boundary&) {
    EXPECT_EQ(ledger.recover(app.irreversible("unwanted").after_kept()).status, UnitStatus::Recovered);
    app.irreversible("wanted", only(1, boom)).after_kept();
    return app.irreversible("failing", boom).after_kept();
  });
  EXPECT_EQ(app.person.request_recovery(failing.id, "sent by hand", Conflict::Fail).value().status,
            UnitStatus::Recovered);
  EXPECT_EQ(ledger.recover(failing).status, UnitStatus::AlreadyRecovered);
  EXPECT_EQ(outcome(failing), Outcome::Dropped);
  app.work_until_calm();
  EXPECT_THAT(journal.lines(), ElementsAre("do wanted", "do failing", "do wanted"));
}

TEST_P(AfterKept, AFailureIsListedAndTriedAgainUnderANewNumber) {
  std::vector<std::int64_t> attempts;
  const auto mail = ledger.effect<Value, Value>("mail", [&](const Value&, const Execution& execution) {
    attempts.push_back(execution.attempt);
    if (attempts.size() < 3) boom();
    return Value{};
  });
  const ReceiptRef queued = keep_with(mail);
  EXPECT_EQ(app.attention()[0]["attention"], Value{List{"unsent_action"}});
  EXPECT_THAT(reason(), HasSubstr("the queued mail is not sent: its last try failed"));
  app.work_until_calm();
  EXPECT_THAT(attempts, ElementsAre(1, 2, 3));
  EXPECT_EQ(outcome(queued), Outcome::Succeeded);
}

TEST_P(AfterKept, ARefusalAwaitsAPerson) {
  const ReceiptRef queued = keep_with(app.irreversible("mail", boom, refusing_every_error()));
  EXPECT_EQ(ledger.drain().size(), 1);
  EXPECT_THAT(reason(), HasSubstr("it was refused"));
  const Value advice = app.person.show(queued.id)["advice"].as_list()[0];
  EXPECT_THAT(to_text(advice["commands"].as_list()[0]), HasSubstr("ebb effects group retry g"));
  EXPECT_TRUE(ledger.dismiss(scope_of(queued), "sent by hand"));
  EXPECT_THAT(ledger.drain(), IsEmpty());
  EXPECT_THAT(journal.lines(), ElementsAre("do mail"));
}

TEST_P(AfterKept, ADoubtIsNotRepeatedUntilAPersonSaysThatItFailed) {
  const ReceiptRef queued = keep_with(app.irreversible("mail", only(1, doubt)));
  EXPECT_EQ(ledger.drain().size(), 1);
  EXPECT_THAT(journal.lines(), ElementsAre("do mail"));
  ledger.reconcile(queued, {.outcome = Outcome::Failed, .reason = "it is not in the outbox"});
  app.work_until_calm();
  EXPECT_THAT(journal.lines(), ElementsAre("do mail", "do mail"));
}

TEST_P(AfterKept, AnAnswerAboutOneTryDoesNotSettleTheNext) {
  const ReceiptRef queued = keep_with(app.irreversible("mail", doubt));
  ledger.drain();
  const std::string first_try = to_text(app.person.show(queued.id)["advice"].as_list()[0]["attempt"]);
  app.person.reconcile(first_try, {.outcome = Outcome::Failed, .reason = "it is not in the outbox"});
  app.work_until([&] { return journal.lines().size() == 2; });
  ledger.drain();
  for (const Outcome answer : {Outcome::Failed, Outcome::Succeeded}) {
    const Error error =
        error_of([&] { app.person.reconcile(first_try, {.outcome = answer, .reason = "again"}); });
    EXPECT_THAT(error.message(), HasSubstr("stale"));
  }
}

TEST_P(AfterKept, OneThatFailsAfterAnInnerActionAwaitsAPerson) {
  const Step inner = app.step("inner");
  const auto then = [&](const Action& ending) -> Action {
    return [&, ending] {
      inner();
      ending();
    };
  };
  keep_with(app.irreversible("failed", then(boom)));
  keep_with(app.irreversible("unknown", then(doubt), {.on_execute = {.idempotent = "keyed"}}));
  EXPECT_EQ(ledger.drain().size(), 2);
  EXPECT_THAT(journal.lines(), ElementsAre("do failed", "do inner", "do unknown", "do inner"));
}

TEST_P(AfterKept, ItCannotBeQueuedFromInsideAnActionOfItsScope) {
  const Step mail = app.irreversible("mail");
  const Step direct = app.step("direct", [&] { mail.after_kept(); });
  const Step nested = app.step("nested", [&] { keep_with(mail); });
  for (const Step& outer : {direct, nested})
    EXPECT_EQ(error_of([&] { in_scope([&] { outer(); }); }).code(), "EFFECT_INVALID");
  EXPECT_THAT(journal.lines(), ElementsAre("do direct", "do nested"));
}

TEST_P(AfterKept, AnIdempotentOneIsRepeatedButNotAfterARollback) {
  const StepOptions keyed{.on_execute = {.idempotent = "keyed"}};
  const ReceiptRef repeated = keep_with(app.irreversible("a", only(1, doubt), keyed));
  app.work_until_calm();
  EXPECT_EQ(outcome(repeated), Outcome::Succeeded);

  const ReceiptRef left = keep_with(app.step("b", doubt, {}, keyed));
  EXPECT_EQ(ledger.rollback(scope_of(left)).status, RollbackStatus::Completed);
  EXPECT_EQ(ledger.drain().size(), 1);
  EXPECT_THAT(reason(), HasSubstr("a person must reconcile it"));
  EXPECT_THAT(journal.lines(), ElementsAre("do a", "do a", "do b"));
}

TEST_P(AfterKept, ADeathBeforeTheEndDropsIt) {
  die_after(app, [&] {
    app.irreversible("mail").after_kept();
    app.step("charge")();
  });
  Process& next = start();
  next.irreversible("mail");
  next.step("charge");
  next.work_until_calm();
  EXPECT_THAT(journal.lines(), ElementsAre("do charge", "undo charge"));
}

TEST_P(AfterKept, ADeathAfterTheEndLeavesItToTheWorkerAndTheCallerIsToldItWasKept) {
  const int result = ledger.rollback_on_error([&](Boundary&) {
    app.irreversible("a", [&] { app.die(); }).after_kept();
    app.irreversible("b").after_kept();
    return 7;
  });
  EXPECT_EQ(result, 7);
  Process& next = start();
  next.irreversible("a", {}, {.on_execute = {.idempotent = "keyed"}});
  next.work_until([&] {
    return next.attention()[0]["reason"] == "handler_unavailable: deploy version 1 of b again; and 1 more";
  });
  next.irreversible("b");
  next.work_until_calm();
  EXPECT_THAT(journal.lines(), ElementsAre("do a", "do a", "do b"));
}

TEST_P(AfterKept, AKeySendsItOnceAndRunsAnewIfItWasDropped) {
  const Step mail = app.irreversible("mail");
  const Action ending = only(1, boom);
  const auto order = [&] {
    ledger.run_once({"order-1"}, [&](Boundary&) {
      mail.after_kept();
      ending();
    });
  };
  error_of(order);
  order();
  order();
  EXPECT_THAT(journal.lines(), ElementsAre("do mail"));
}

TEST_P(AfterKept, AResultThatRestsOnItSharesItsBoundarysFate) {
  const Step mail = app.irreversible("mail");
  const auto standing = [&](const ReceiptRef& receipt) {
    return fates_of(app.core, {receipt.id}, nullptr)[0].standing;
  };
  ledger.rollback_on_error([&](Boundary& boundary) {
    const ReceiptRef queued = mail.after_kept();
    EXPECT_EQ(standing(queued), Standing::Provisional);
    boundary.rollback();
    EXPECT_EQ(standing(queued), Standing::Undone);
  });
  EXPECT_EQ(standing(keep_with(mail)), Standing::Stands);
}

TEST_P(AfterKept, ItMayRunABoundaryOfItsOwn) {
  const Step inner = app.irreversible("inner");
  keep_with(app.irreversible("outer", [&] { keep_with(inner); }));
  EXPECT_THAT(journal.lines(), ElementsAre("do outer", "do inner"));
  EXPECT_THAT(app.attention(), IsEmpty());
}

TEST_P(AfterKept, InADurableRunItOutlastsAWaitAndIsQueuedOnce) {
  const Step mail = app.irreversible("mail");
  const Action wait = only(2, park);
  const auto booking = [&] {
    scope_at(app, "booking", ScopeKind::Required, [&] {
      at("mail", [&] { return mail.after_kept(); });
      wait();
    });
  };
  for (int wake = 0; wake < 2; ++wake) {
    EXPECT_EQ(error_of([&] { execute_run(app, booking); }).code(), "PARKED");
    EXPECT_THAT(ledger.drain(), IsEmpty());
  }
  EXPECT_THAT(journal.lines(), IsEmpty());
  execute_run(app, booking);
  execute_run(app, booking, true);
  EXPECT_THAT(journal.lines(), ElementsAre("do mail"));
}

}  // namespace
}  // namespace ebb::ledger::tests

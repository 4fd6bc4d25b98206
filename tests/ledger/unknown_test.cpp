// Unknown outcomes, and the four things that settle one.
#include "ledger/calls/action.hpp"
#include "tests/ledger/fixture.hpp"

namespace ebb::ledger::tests {
namespace {

using Unknown = LedgerTest;
EBB_ON_EVERY_STORE(Unknown);

bool awaits_a_person(const Process& process) {
  const List scopes = process.attention();
  return !scopes.empty() && scopes[0]["dueAt"].is_null() && scopes[0]["owner"].is_null();
}

TEST_P(Unknown, S38_AnUnknownExecutionIsNotUndone) {
  const Step a = app.step("a", [] { throw OutcomeUnknownError{"no answer", Map{{"request", 7}}}; });
  const ScopeRef ref = in_scope([&] { EXPECT_EQ(error_of([&] { a(); }).data()["request"], Value{7}); });
  const auto receipt = value_as<ReceiptRef>(app.person.show(ref.id)["receipts"].as_list()[0]);

  EXPECT_EQ(ledger.recover(receipt).status, UnitStatus::Ambiguous);
  const RollbackResult result = ledger.rollback(ref);
  EXPECT_EQ(result.status, RollbackStatus::NotPossible);
  EXPECT_THAT(statuses(result), ElementsAre("ambiguous"));
  EXPECT_THAT(journal.undone(), IsEmpty());
}

TEST_P(Unknown, S39_ConfirmedItIsUndoneWithTheGivenOutput) {
  Value output;
  const ReceiptRef receipt = unknown_receipt_of(
      app.step("a", doubt, {}, {.recover = [&](const StepRecovery& recovery) { output = recovery.output; }}));
  const ScopeRef ref = ledger.receipt(receipt).scope;
  ledger.rollback(ref);

  EXPECT_EQ(ledger.reconcile(receipt, {Outcome::Succeeded, "ch_9", "seen"}).recovery,
            Availability::Available);
  EXPECT_THAT(statuses(ledger.rollback(ref)), ElementsAre("recovered"));
  EXPECT_EQ(output, Value{"ch_9"});
}

TEST_P(Unknown, S40_DeniedItLeavesThePlan) {
  const ReceiptRef receipt = unknown_receipt_of(app.step("a", doubt));
  const EffectReceipt settled =
      ledger.reconcile(receipt, {.outcome = Outcome::Failed, .reason = "not there"});
  EXPECT_EQ(settled.outcome, Outcome::Failed);
  EXPECT_FALSE(settled.error);
  EXPECT_EQ(ledger.recover(receipt).status, UnitStatus::Unavailable);
  const RollbackResult result = ledger.rollback(settled.scope);
  EXPECT_EQ(result.status, RollbackStatus::Completed);
  EXPECT_THAT(result.units, IsEmpty());
}

TEST_P(Unknown, S41_ReconciliationRewritesNothingElse) {
  const ReceiptRef settled = app.step("a").run().receipt;
  const ReceiptRef unknown = unknown_receipt_of(app.step("b", doubt));
  for (const ReceiptRef& ref : {settled, ReceiptRef{unknown.id, "a"}, ReceiptRef{"nonsense", "b"},
                                ReceiptRef{unknown.id + "-a1", "b"}}) {
    EXPECT_EQ(error_of([&] { ledger.reconcile(ref, {Outcome::Failed}); }).code(), "EFFECT_OUTCOME_AMBIGUOUS")
        << ref.id;
  }
  EXPECT_EQ(error_of([&] { ledger.reconcile(unknown, {Outcome::Unknown}); }).code(),
            "EFFECT_OUTCOME_AMBIGUOUS");
  EXPECT_EQ(ledger.receipt(settled).outcome, Outcome::Succeeded);
  EXPECT_EQ(ledger.receipt(unknown).outcome, Outcome::Unknown);
}

TEST_P(Unknown, S42_AnUnknownRecoveryIsNotRepeated) {
  const ReceiptRef receipt = app.step("a", {}, doubt).run().receipt;
  EXPECT_EQ(ledger.recover(receipt).status, UnitStatus::Ambiguous);
  EXPECT_EQ(ledger.recover(receipt).status, UnitStatus::Ambiguous);
  EXPECT_EQ(ledger.reconcile({receipt.id + "-a1", "a"}, {Outcome::Succeeded}).outcome, Outcome::Succeeded);
  EXPECT_EQ(ledger.recover(receipt).status, UnitStatus::AlreadyRecovered);
  EXPECT_THAT(journal.undone(), ElementsAre("a"));
}

TEST_P(Unknown, S43_ADeniedRecoveryCanRunAgain) {
  const ReceiptRef receipt = app.step("a", {}, only(1, doubt)).run().receipt;
  ledger.recover(receipt);
  const EffectReceipt after = ledger.reconcile(receipt, {Outcome::Failed});
  EXPECT_EQ(after.outcome, Outcome::Succeeded);
  EXPECT_EQ(after.recovery, Availability::Available);
  EXPECT_EQ(ledger.recover(receipt).status, UnitStatus::Recovered);
  EXPECT_THAT(journal.undone(), ElementsAre("a", "a"));
}

TEST_P(Unknown, S52_AnUndoWhoseEndWasNotRecordedIsUnknown) {
  ReceiptRef receipt;
  const ScopeRef ref = in_scope([&] { receipt = app.step("a", {}, [&] { app.die(); }).run().receipt; });
  EXPECT_EQ(error_of([&] { ledger.rollback(ref); }).code(), "EFFECT_STORE_UNAVAILABLE");

  Process& next = start();
  next.step("a");
  EXPECT_THAT(statuses(next.ledger.rollback(ref)), ElementsAre("ambiguous"));
  next.ledger.reconcile(receipt, {Outcome::Succeeded});
  EXPECT_THAT(statuses(next.ledger.rollback(ref)), ElementsAre("already_recovered"));
  EXPECT_THAT(journal.undone(), ElementsAre("a"));
}

TEST_P(Unknown, S61_ARunningReceiptOfALostOwnerIsUnknownAndInThePlan) {
  Process& next = start();
  const ReceiptRef receipt = unknown_receipt_of(app.step("a", [&] { app.die(); }));
  const EffectReceipt read = next.ledger.receipt(receipt);
  EXPECT_EQ(read.outcome, Outcome::Unknown);
  EXPECT_EQ(next.person.plan(read.scope.id)[0]["status"], Value{"ambiguous"});
  EXPECT_EQ(next.attention().size(), 1);
}

TEST_P(Unknown, S63_OfTwoReconciliationsOneIsAuditedAndOneRefused) {
  const ReceiptRef receipt = unknown_receipt_of(app.step("a", doubt));
  const auto accepted = [&](Ledger& through) {
    try {
      return through.reconcile(receipt, {Outcome::Succeeded, 1, "the bank said so"}).outcome ==
             Outcome::Succeeded;
    } catch (const EffectError&) {
      return false;
    }
  };
  auto other = std::async(std::launch::async, accepted, std::ref(start().ledger));
  EXPECT_NE(accepted(ledger), other.get());
  const List audit = app.person.show(receipt.id)["receipts"].as_list()[0]["audit"].as_list();
  ASSERT_EQ(audit.size(), 1);
  EXPECT_EQ(audit[0]["reason"], Value{"the bank said so"});
}

TEST_P(Unknown, Row02_ASendThatTimedOutIsUndoneOnceConfirmed) {
  Value output;
  const Step b = app.step(
      "b", doubt, {},
      {.recover = [&](const StepRecovery& recovery) { output = recovery.output; },
       .on_execute = {.idempotent = "verify comes first", .verify = [](const Value&, const Execution&) {
                        return Verdict<Value>{Outcome::Succeeded, "found"};
                      }}});
  const RollbackError error = rollback_error_of([&] {
    ledger.rollback_on_error([&](Boundary&) {
      app.step("a")();
      b();
    });
  });
  EXPECT_THAT(statuses(*error.result()), ElementsAre("ambiguous", "recovered"));
  app.work_until_calm();
  EXPECT_THAT(journal.lines(), ElementsAre("do a", "do b", "undo a", "undo b"));
  EXPECT_EQ(output, Value{"found"});
}

TEST_P(Unknown, Row06_NeitherADenialNorAnUndoCountsBeforeASlowRequestCouldLand) {
  constexpr Millis kAfter{600};
  for (const Outcome verdict : {Outcome::Failed, Outcome::Succeeded}) {
    const auto verify = [=](const Value&, const Execution&) { return Verdict<Value>{verdict}; };
    const ReceiptRef receipt =
        unknown_receipt_of(app.step(std::string{to_string(verdict)}, doubt, {},
                                    {.on_execute = {.verify = verify, .verify_after = kAfter}}));
    ledger.rollback(ledger.receipt(receipt).scope);
    app.work_until_calm();

    const Value shown = app.person.show(receipt.id)["receipts"].as_list()[0];
    const Value decided = verdict == Outcome::Failed ? shown["audit"].as_list()[0]["at"]
                                                     : shown["attempts"].as_list()[1]["startedAt"];
    EXPECT_GE(decided.as_int() - shown["startedAt"].as_int(), kAfter.count());
  }
  EXPECT_THAT(journal.undone(), ElementsAre("succeeded"));
}

TEST_P(Unknown, OnlyASuccessSettlesARepeatAndItKeepsTheKey) {
  std::vector<std::string> keys;
  const auto execute = [&](const Value&, const Execution& execution) {
    keys.push_back(execution.idempotency_key);
    if (keys.size() == 1) doubt();
    if (keys.size() == 2) boom();
    return Value{};
  };
  const ReceiptRef receipt =
      unknown_receipt_of(ledger.effect<Value, Value>("a", execute, {.on_execute = {.idempotent = "keyed"}}));
  app.work_until_calm();
  EXPECT_THAT(keys, ElementsAre(keys[0], keys[0], keys[0]));
  EXPECT_EQ(ledger.receipt(receipt).outcome, Outcome::Succeeded);
  EXPECT_EQ(app.person.show(receipt.id)["receipts"].as_list()[0]["audit"].as_list()[0]["action"],
            Value{"resend"});
}

TEST_P(Unknown, NothingIsSentAgainOnceItsAuthorsWordHasExpired) {
  unknown_receipt_of(
      app.step("a", doubt, {}, {.on_execute = {.idempotent = "keyed", .idempotent_for = Millis{1}}}));
  app.work_until([&] { return awaits_a_person(app); });
  EXPECT_THAT(journal.lines(), ElementsAre("do a"));
}

TEST_P(Unknown, TheIrreversibleIsNotSentAgainOnceRollbackHasBegun) {
  const Step mail = app.irreversible("mail", doubt, {.on_execute = {.idempotent = "keyed"}});
  rollback_error_of([&] { ledger.rollback_on_error([&](Boundary&) { mail(); }, {.best_effort = true}); });
  app.work_until([&] { return awaits_a_person(app); });
  EXPECT_THAT(journal.lines(), ElementsAre("do mail"));
}

TEST_P(Unknown, AnUnknownRecoveryIsVerifiedOrRepeatedToo) {
  const ScopeRef ref = in_scope([&] {
    app.step("repeated", {}, only(1, doubt), {.on_recover = {.idempotent = "keyed"}})();
    app.step("found", {}, doubt,
             {.on_recover = {.verify = [](const StepRecovery&) { return Outcome::Succeeded; }}})();
    app.step("denied", {}, only(1, doubt),
             {.on_recover = {.verify = [](const StepRecovery&) { return Outcome::Failed; }}})();
  });
  ledger.rollback(ref);
  app.work_until_calm();
  EXPECT_THAT(journal.undone(), ElementsAre("denied", "found", "repeated", "repeated", "denied"));
}

TEST_P(Unknown, S69_TheWorkerRetriesAFailedUndoButNotAnUnknownOrRefusedOne) {
  const ScopeRef ref = in_scope([&] {
    app.step("unknown", {}, doubt)();
    app.step("refused", {}, boom, {.on_recover = {.refused = [](const Error&) { return true; }}})();
    app.step("failing", {}, only(2, boom))();
  });
  ledger.rollback(ref);
  app.work_until([&] { return awaits_a_person(app); });
  EXPECT_THAT(journal.undone(), ElementsAre("failing", "refused", "unknown", "failing", "failing"));
}

TEST_P(Unknown, TheWorkerSettlesInsideAScopeThatIsStillOpen) {
  const Step a = app.step("a", only(1, doubt), {}, {.on_execute = {.idempotent = "keyed"}});
  in_scope([&] {
    const ReceiptRef receipt = unknown_receipt_of(a);
    eventually([&] { return app.attention().size() == 1; });
    const ContextScope elsewhere{InvokeContext::root()};
    app.work_until_calm();
    EXPECT_EQ(ledger.receipt(receipt).outcome, Outcome::Succeeded);
  });
}

TEST_P(Unknown, ARepeatMakesNoInnerChangeThatItsRollbackWouldMiss) {
  const Step inner = app.step("inner");
  const auto execute = [&, first_send = only(1, doubt)] {
    first_send();
    inner();
  };
  const Step outer = app.step("outer", execute, {}, {.on_execute = {.idempotent = "keyed"}});
  rollback_error_of([&] { ledger.rollback_on_error([&](Boundary&) { outer(); }); });
  app.work_until([&] { return app.attention().empty() || awaits_a_person(app); });
  EXPECT_THAT(journal.lines(), ElementsAre("do outer", "do outer"));
  EXPECT_TRUE(awaits_a_person(app));
}

TEST_P(Unknown, TheInnerChangeOfARepeatJoinsAScopeThatIsStillOpen) {
  const Step inner = app.step("inner");
  const auto execute = [&, first_send = only(1, doubt)] {
    first_send();
    inner();
  };
  const Step outer = app.step("outer", execute, {}, {.on_execute = {.idempotent = "keyed"}});
  const ScopeRef ref = in_scope([&] {
    const ReceiptRef receipt = unknown_receipt_of(outer);
    const ContextScope elsewhere{InvokeContext::root()};
    app.work_until([&] { return ledger.receipt(receipt).outcome == Outcome::Succeeded; });
  });
  ledger.rollback(ref);
  EXPECT_THAT(journal.undone(), ElementsAre("inner", "outer"));
}

TEST_P(Unknown, ADoubtThatTheChangesOwnRetrySettlesIsAudited) {
  auto definition = std::make_shared<Definition>(Definition{.id = "a"});
  definition->execute.idempotent = "keyed";
  definition->execute.retry = [](int, const Error&) { return std::optional{Millis{1}}; };
  definition->execute.send = [first_send = only(1, doubt)](const Call&) {
    first_send();
    return Value{};
  };
  const ReceiptRef receipt = execute(app.core, definition, {}).receipt;
  const List audit = app.person.show(receipt.id)["receipts"].as_list()[0]["audit"].as_list();
  ASSERT_EQ(audit.size(), 1);
  EXPECT_EQ(audit[0]["action"], Value{"resend"});
  EXPECT_EQ(audit[0]["outcome"], Value{"succeeded"});
}

TEST_P(Unknown, TheRawResultIsKeptWithoutItsSecrets) {
  register_secret("hunter2-echoed");
  auto definition = std::make_shared<Definition>(Definition{.id = "a"});
  definition->execute.send = [](const Call&) { return Value{Map{{"echo", "Bearer hunter2-echoed"}}}; };
  definition->execute.keep = [](const Call&, const Value&) -> Value { boom(); };
  const Value receipt = error_of([&] { execute(app.core, definition, {}); }).data()["receipt"];
  EXPECT_THAT(to_json(app.person.show(to_text(receipt["id"]), true)), HasSubstr("Bearer [redacted]"));
}

TEST_P(Unknown, AnAnswerAboutTheExecutionDoesNotSettleItsUndo) {
  const Step a = app.step("a", only(1, doubt), doubt, {.on_execute = {.idempotent = "keyed"}});
  const Value data = error_of([&] { a(); }).data();
  const auto receipt = value_as<ReceiptRef>(data["receipt"]);
  ledger.rollback(ledger.receipt(receipt).scope);
  app.work_until([&] { return awaits_a_person(app); });

  const Error stale =
      error_of([&] { ledger.reconcile(value_as<ReceiptRef>(data["attempt"]), {Outcome::Succeeded, 1}); });
  EXPECT_EQ(stale.code(), "EFFECT_OUTCOME_AMBIGUOUS");
  EXPECT_THAT(stale.message(), HasSubstr("stale"));
  EXPECT_EQ(ledger.receipt(receipt).recovery, Availability::Ambiguous);
  EXPECT_EQ(app.person.show(receipt.id)["advice"].as_list()[0]["attempt"], Value{receipt.id + "-a1"});
}

TEST_P(Unknown, AChangeThatNeedsNoUndoIsNeverListedOrSentAgainAfterARollback) {
  const StepOptions unneeded{.on_execute = {.idempotent = "keyed"}, .unneeded = "it lapses by itself"};
  const auto body = [&](Boundary&) {
    app.irreversible("hold", {}, unneeded)();
    app.irreversible("doubtful", doubt, unneeded)();
  };
  EXPECT_EQ(error_of([&] { ledger.rollback_on_error(body); }).code(), "EFFECT_OUTCOME_AMBIGUOUS");
  EXPECT_THAT(app.attention(), IsEmpty());
  EXPECT_TRUE(app.person.list({})[0]["dueAt"].is_null());

  error_of([&] {
    ledger.rollback_on_error([&](Boundary&) { app.irreversible("cut", [&] { app.die(); }, unneeded)(); });
  });
  Process& next = start();
  next.irreversible("cut", {}, unneeded);
  next.work_until_calm();
  EXPECT_THAT(journal.lines(), ElementsAre("do hold", "do doubtful", "do cut"));
}

TEST_P(Unknown, ADenialTakesNoOutput) {
  const ReceiptRef receipt = unknown_receipt_of(app.step("a", doubt));
  EXPECT_THAT(error_of([&] { ledger.reconcile(receipt, {Outcome::Failed, "ch_9"}); }).message(),
              HasSubstr("output"));
  EXPECT_EQ(ledger.receipt(receipt).outcome, Outcome::Unknown);
}

}  // namespace
}  // namespace ebb::ledger::tests

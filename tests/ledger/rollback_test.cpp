// Rolling a scope back by its ref, and passive scopes.
#include "tests/ledger/fixture.hpp"

namespace ebb::ledger::tests {
namespace {

using Rollbacks = LedgerTest;
EBB_ON_EVERY_STORE(Rollbacks);

TEST_P(Rollbacks, S22_ARefSurvivesJson) {
  const Step a = app.step("a");
  for (const int calls : {0, 1}) {
    const std::string json = ledger.rollback_on_error([&](Boundary& boundary) {
      if (calls > 0) a();
      return to_json(to_value(boundary.ref()));
    });
    const RollbackResult result = ledger.rollback(value_as<ScopeRef>(parse_json(json)));
    EXPECT_EQ(result.status, RollbackStatus::Completed);
    EXPECT_EQ(result.units.size(), calls);
  }
}

TEST_P(Rollbacks, S23_AWrongRunOrKindFindsNoScope) {
  ReceiptRef receipt;
  const ScopeRef ref = in_scope([&] { receipt = app.step("a").run().receipt; });
  EXPECT_EQ(error_of([&] { ledger.rollback({ref.id, "other"}); }).code(), "EFFECT_SCOPE_NOT_FOUND");
  EXPECT_EQ(error_of([&] { ledger.rollback({receipt.id, ref.run_id}); }).code(), "EFFECT_SCOPE_NOT_FOUND");
  EXPECT_EQ(error_of([&] { value_as<ScopeRef>(to_value(receipt)); }).code(), "EFFECT_SCOPE_NOT_FOUND");
  EXPECT_THAT(journal.undone(), IsEmpty());
}

TEST_P(Rollbacks, S24_TheSignalStopsItBetweenUnits) {
  const CancellationSource signal;
  const Step a = app.step("a", {}, [&] { signal.cancel(); });
  const ScopeRef ref = in_scope([&] {
    for (int call = 0; call < 3; ++call) a();
  });
  const RollbackResult result = ledger.rollback(ref, {.signal = signal.token()});
  EXPECT_EQ(result.status, RollbackStatus::Cancelled);
  EXPECT_THAT(statuses(result), ElementsAre("recovered", "cancelled", "cancelled"));
}

TEST_P(Rollbacks, S25_UnitsFoldIntoOneStatus) {
  const Step mail = app.irreversible("mail");
  const auto status_with_mail = [&](const Step& other) {
    const ScopeRef ref = in_scope([&] {
      other();
      mail();
    });
    return ledger.rollback(ref).status;
  };
  EXPECT_EQ(status_with_mail(app.step("good")), RollbackStatus::Partial);
  EXPECT_EQ(status_with_mail(app.step("bad", {}, boom)), RollbackStatus::Failed);
  EXPECT_EQ(status_with_mail(mail), RollbackStatus::NotPossible);
}

TEST_P(Rollbacks, S26_Row05_OverlappingRequestsRunEachUndoOnce) {
  io::Event undoing;
  io::Event may_finish;
  ReceiptRef receipt;
  const Step a = app.step("a", {}, [&] {
    undoing.set();
    may_finish.wait();
  });
  const ScopeRef ref = in_scope([&] { receipt = a.run().receipt; });
  Process& other = start();
  other.step("a");
  const LedgerWorker worker = ledger.start_worker();

  std::vector<std::future<RollbackResult>> requests;
  requests.push_back(std::async(std::launch::async, [&] { return ledger.rollback(ref); }));
  undoing.wait();
  requests.push_back(std::async(std::launch::async, [&] { return ledger.rollback(ref); }));
  requests.push_back(std::async(std::launch::async, [&] { return other.ledger.rollback(ref); }));
  auto single = std::async(std::launch::async, [&] { return ledger.recover(receipt).status; });
  eventually([&] { return app.person.show(ref.id)["scopes"].as_list()[0]["audit"].as_list().size() == 2; });
  may_finish.set();

  for (auto& request : requests) EXPECT_EQ(request.get().status, RollbackStatus::Completed);
  EXPECT_THAT(single.get(), ::testing::AnyOf(UnitStatus::Recovered, UnitStatus::AlreadyRecovered));
  EXPECT_THAT(journal.undone(), ElementsAre("a"));
}

TEST_P(Rollbacks, S27_ARepeatRetriesOnlyWhatFailedWithTheSameKey) {
  std::set<std::string> keys;
  const ScopeRef ref = in_scope([&] {
    app.step("a")();
    app.step("b", {}, only(1, boom),
             {.recover = [&](const StepRecovery& recovery) { keys.insert(recovery.idempotency_key); }})();
  });
  const CancellationSource aborted;
  aborted.cancel();
  EXPECT_EQ(ledger.rollback(ref).status, RollbackStatus::Partial);
  EXPECT_THAT(statuses(ledger.rollback(ref)), ElementsAre("recovered", "already_recovered"));
  EXPECT_EQ(ledger.rollback(ref, {.signal = aborted.token()}).status, RollbackStatus::Completed);
  EXPECT_THAT(journal.undone(), ElementsAre("b", "a", "b"));
  EXPECT_EQ(keys.size(), 1);
}

TEST_P(Rollbacks, S44_APassiveScopeIsUndoneOnlyWhenAsked) {
  const ScopeRef ref = in_scope([&] { app.step("a")(); });
  Worker{app.core}.pass();
  EXPECT_THAT(journal.undone(), IsEmpty());
  EXPECT_THAT(statuses(ledger.rollback(ref)), ElementsAre("recovered"));
}

TEST_P(Rollbacks, S45_APassiveScopeThatThrowsUndoesNothing) {
  ScopeRef ref;
  const auto body = [&](Boundary& scope) {
    ref = scope.ref();
    app.irreversible("mail")();
    app.step("a")();
    boom();
  };
  EXPECT_EQ(error_of([&] { ledger.scope(body); }).code(), "BOOM");
  EXPECT_THAT(journal.undone(), IsEmpty());
  EXPECT_EQ(ledger.rollback(ref).status, RollbackStatus::Partial);
}

TEST_P(Rollbacks, S46_APassiveScopeGoesOnAfterItsOwnRollback) {
  const Step a = app.step("a", {}, boom);
  const std::string code = ledger.scope([&](Boundary& scope) {
    a();
    scope.rollback();
    return error_of([&] { a(); }).code();
  });
  EXPECT_EQ(code, "EFFECT_SCOPE_TERMINAL");
}

TEST_P(Rollbacks, S49_ACancelledPassiveScopeKeepsItsEffectsAndItsRef) {
  const CancellationSource caller;
  const Step a = app.step("a");
  ScopeRef ref;
  const Error error = error_of([&] {
    const ContextScope cancellable{InvokeContext::current().with_cancellation(caller.token())};
    ledger.scope([&](Boundary& scope) {
      ref = scope.ref();
      a();
      caller.cancel();
      a();
    });
  });
  EXPECT_EQ(error.code(), kCancelledCode);
  EXPECT_THAT(journal.lines(), ElementsAre("do a"));
  EXPECT_THAT(statuses(ledger.rollback(ref)), ElementsAre("recovered"));
}

TEST_P(Rollbacks, S51_AnotherProcessHasTheSamePlanAndKeys) {
  const ScopeRef ref = in_scope([&] {
    app.step("a")();
    app.step("b")();
  });
  const Value before = app.person.show(ref.id);
  Process& next = start();
  EXPECT_EQ(next.person.show(ref.id), before);
  std::string key;
  next.step("a", {}, {}, {.recover = [&](const StepRecovery& recovery) { key = recovery.idempotency_key; }});
  next.step("b");

  EXPECT_THAT(statuses(next.ledger.rollback(ref)), ElementsAre("recovered", "recovered"));
  EXPECT_THAT(statuses(next.ledger.rollback(ref)), ElementsAre("already_recovered", "already_recovered"));
  EXPECT_THAT(journal.undone(), ElementsAre("b", "a"));
  EXPECT_EQ(before["receipts"].as_list()[0]["recoveryKey"], Value{key});
}

TEST_P(Rollbacks, S53_S54_OnlyTheExactVersionUndoesAReceipt) {
  const Step a = app.step("a");
  const ScopeRef ref = in_scope([&] { a(); });
  Process& next = start();
  next.step("a", {}, {}, {.version = 2});
  for (int repeat = 0; repeat < 2; ++repeat) {
    const RollbackResult result = next.ledger.rollback(ref);
    EXPECT_EQ(result.status, RollbackStatus::NotPossible);
    EXPECT_THAT(statuses(result), ElementsAre("handler_unavailable"));
    EXPECT_EQ(result.units[0].error->code, "EFFECT_RECOVERY_HANDLER_UNAVAILABLE");
  }
  EXPECT_THAT(journal.undone(), IsEmpty());
  EXPECT_THAT(statuses(ledger.rollback(ref)), ElementsAre("recovered"));
}

TEST_P(Rollbacks, S62_AnotherProcessStillSeesTheIrreversible) {
  const ScopeRef ref = in_scope([&] { app.irreversible("mail")(); });
  Process& next = start();
  EXPECT_EQ(next.person.plan(ref.id)[0]["status"], Value{"irreversible"});
  EXPECT_THAT(statuses(next.ledger.rollback(ref)), ElementsAre("irreversible"));
}

TEST_P(Rollbacks, S65_RetentionSparesWhatIsOpenOrUnsettledAndExpiresTheRest) {
  Process& brief = start({.retention = Millis{0}});
  Worker worker{brief.core};
  const Step a = brief.step("a");
  const ReceiptRef unknown = unknown_receipt_of(brief.step("doubtful", doubt));
  const ReceiptRef old = a.run().receipt;
  const Step pruning = brief.step("pruning", [&] {
    eventually([&] {
      worker.prune();
      return ledger.receipt(old).recovery == Availability::Expired;
    });
  });
  const ReceiptRef running = pruning.run().receipt;

  EXPECT_EQ(a.recover(old).status, UnitStatus::Expired);
  EXPECT_EQ(pruning.recover(running).status, UnitStatus::Recovered);
  brief.ledger.reconcile(unknown, {Outcome::Succeeded, 1, "seen"});
  EXPECT_EQ(brief.ledger.recover(unknown).status, UnitStatus::Recovered);
}

TEST_P(Rollbacks, Row11_ShutdownLeavesTheRestOfARollbackToTheNextOwner) {
  const CancellationSource shutdown;
  Process& leaving = start({.shutdown = shutdown.token()});
  const RollbackError error = rollback_error_of([&] {
    leaving.ledger.rollback_on_error([&](Boundary&) {
      leaving.step("a")();
      leaving.step("b", {}, [&] { shutdown.cancel(); })();
      boom();
    });
  });
  EXPECT_THAT(statuses(*error.result()), ElementsAre("recovered", "cancelled"));
  EXPECT_EQ(app.attention()[0]["status"], Value{"rolling_back"});

  app.step("a");
  app.work_until_calm();
  EXPECT_THAT(journal.undone(), ElementsAre("b", "a"));
}

}  // namespace
}  // namespace ebb::ledger::tests

// The ledger's side of a durable run: suspension and replay.
#include "ledger/calls/durable_run.hpp"

#include "context/sending.hpp"
#include "ledger/calls/boundary.hpp"
#include "ledger/tree/ids.hpp"
#include "tests/ledger/runs.hpp"

namespace ebb::ledger::tests {
namespace {

using Runs = LedgerTest;
EBB_ON_EVERY_STORE(Runs);

TEST_P(Runs, S47_AResumedRunHasTheSameRefAndCanUndoItsPast) {
  execute_run(app, [&] { at("first", app.step("a")); });
  Process& next = start();
  next.step("a");
  execute_run(next, [&] { at("second", next.step("b")); }, true);
  EXPECT_THAT(next.attention(), IsEmpty());
  next.ledger.rollback(DurableRun::ref(app.core, kOrder));
  EXPECT_THAT(journal.undone(), ElementsAre("b", "a"));
}

TEST_P(Runs, S48_ARunRolledBackWhileSuspendedStaysTerminal) {
  const Step a = app.step("a");
  const auto boundary_that_parks = [&] {
    ledger.rollback_on_error([&](Boundary&) {
      a();
      park();
    });
  };
  execute_run(app, [&] { error_of([&] { at("first", boundary_that_parks); }); });
  EXPECT_THAT(statuses(ledger.rollback(DurableRun::ref(app.core, kOrder))), ElementsAre("recovered"));
  execute_run(app, [&] { EXPECT_EQ(error_of([&] { at("second", a); }).code(), "EFFECT_SCOPE_TERMINAL"); });
  EXPECT_THAT(journal.lines(), ElementsAre("do a", "undo a"));
}

TEST_P(Runs, AReplayGetsStoredOutcomesAndANewAttemptIsSent) {
  const Step a = app.step("a");
  const Step b = app.step("b", only(1, [] { throw Error{"DECLINED", "no", {.data = 402}}; }));
  for (int entry = 0; entry < 2; ++entry) {
    execute_run(app, [&] {
      at("twice", [&] {
        const ReceiptRef first = a.run().receipt;
        EXPECT_NE(a.run().receipt, first);
      });
      EXPECT_EQ(error_of([&] { at("pay", b); }).data(), Value{402});
      EXPECT_EQ(at("pay", b, 2), Value{"b done"});
    });
  }
  EXPECT_THAT(journal.lines(), ElementsAre("do a", "do a", "do b", "do b"));
}

TEST_P(Runs, ABoundaryIsReenteredOnlyIfItWasSuspended) {
  const Step a = app.step("a");
  const Action wait_once = only(1, park);
  const auto boundary = [&](const Action& ending) {
    return run_boundary(app.core, {ScopeKind::Required, "order"}, [&](const Position&) {
      journal.add("entered");
      at("charge", a);
      ending();
      return Value{42};
    });
  };
  execute_run(app, [&] {
    EXPECT_EQ(error_of([&] { at("kept", [&] { return boundary(wait_once); }); }).code(), "PARKED");
  });
  Worker{app.core}.pass();
  for (int entry = 0; entry < 2; ++entry) {
    execute_run(app, [&] {
      EXPECT_EQ(at("kept", [&] { return boundary(wait_once); }), Value{42});
      EXPECT_EQ(error_of([&] { at("undone", [&] { return boundary(boom); }); }).code(), "BOOM");
    });
  }
  EXPECT_THAT(journal.lines(), ElementsAre("entered", "do a", "entered", "entered", "do a", "undo a"));
}

TEST_P(Runs, Row18_ASendCutShortByDeathIsSettledFromItsReceipt) {
  error_of([&] { execute_run(app, [&] { at("pay", app.step("a", [&] { app.die(); })); }); });
  Process& next = start();
  const auto verify = [](const Value&, const Execution&) {
    return Verdict<Value>{Outcome::Succeeded, "found"};
  };
  execute_run(next, [&] {
    EXPECT_EQ(at("pay", next.step("a", {}, {}, {.on_execute = {.verify = verify}})), Value{"found"});
  });
  EXPECT_THAT(journal.lines(), ElementsAre("do a"));
}

TEST_P(Runs, ASendProvenNotToHaveLandedIsMadeAfresh) {
  error_of([&] { execute_run(app, [&] { at("pay", app.step("a", [&] { app.die(); })); }); });
  Process& next = start();
  const auto verify = [](const Value&, const Execution&) { return Verdict<Value>{Outcome::Failed}; };
  const Step a = next.step("a", {}, {}, {.on_execute = {.verify = verify, .verify_after = Millis{50}}});
  for (int entry = 0; entry < 2; ++entry)
    execute_run(next, [&] { EXPECT_EQ(at("pay", a), Value{"a done"}); });
  EXPECT_THAT(journal.lines(), ElementsAre("do a", "do a"));
}

TEST_P(Runs, ASendThatALapseCutsShortUndoesNothingThoughTheLeaseIsRenewed) {
  const auto freeze_before_the_wire = [&] {
    app.environment->skew = 2 * app.core.lease().length();
    EXPECT_FALSE(InvokeContext::current().sending()->may_send());
    app.core.renew_lease();
    throw Error{std::string{kCancelledCode}, "the send was cancelled before the wire"};
  };
  const Step a = app.step("a");
  const Step b = app.step("b", only(1, freeze_before_the_wire));
  const auto order = [&] {
    scope_at(app, "order", ScopeKind::Required, [&] {
      at("a", a);
      at("b", b);
    });
  };
  error_of([&] { execute_run(app, order, true); });
  app.core.hand_over_lost_trees();
  execute_run(app, order, true);
  EXPECT_THAT(journal.lines(), ElementsAre("do a", "do b", "do b"));
}

TEST_P(Runs, ALateSendOfAStepThatWasMadeAfreshIsListed) {
  Process& next = start();
  const auto verify = [](const Value&, const Execution&) { return Verdict<Value>{Outcome::Failed}; };
  const Step again = next.step("a", {}, {}, {.on_execute = {.verify = verify}});
  ReceiptRef kept;
  const Step frozen = app.step("a", [&] {
    app.lose_lease();
    const ContextScope elsewhere{InvokeContext::root()};
    execute_run(next, [&] { at("pay", [&] { kept = again.run().receipt; }); });
  });
  error_of([&] { execute_run(app, [&] { at("pay", frozen); }); });
  next.work_until([&] { return to_json(next.attention()).find("made twice") != std::string::npos; });
  execute_run(next, [&] { at("pay", [&] { EXPECT_EQ(again.run().receipt, kept); }); }, true);

  const Value superseded =
      next.person.show(to_text(next.attention()[0]["id"]))["advice"].as_list()[0]["subject"];
  EXPECT_NE(superseded, Value{kept.id});
  next.person.recover(to_text(superseded), "charged twice");
  EXPECT_THAT(next.attention(), IsEmpty());
  EXPECT_THAT(journal.lines(), ElementsAre("do a", "do a", "undo a"));
}

TEST_P(Runs, KeysHaveAtMost36CharactersAndDiffer) {
  const Step a = app.step("a");
  execute_run(app, [&] {
    at("first", a);
    at("second", a);
  });
  std::set<std::string> keys;
  const Value shown = app.person.show(DurableRun::ref(app.core, kOrder).id);
  for (const Value& receipt : shown["receipts"].as_list()) {
    for (const char* key : {"executionKey", "recoveryKey"})
      EXPECT_LE(keys.insert(to_text(receipt[key])).first->size(), 36);
  }
  EXPECT_EQ(keys.size(), 4);
}

TEST_P(Runs, TheWorkerLeavesAnOpenBoundaryToItsRunUntilThatEnds) {
  const auto order = [&] { die_after(app, [&] { app.step("a")(); }); };
  error_of([&] { execute_run(app, [&] { at("order", order); }); });
  Process& next = start();
  next.step("a");
  next.work_until_calm();
  EXPECT_THAT(journal.undone(), IsEmpty());

  execute_run(next, [] {}, true);
  next.work_until_calm();
  EXPECT_THAT(journal.undone(), ElementsAre("a"));
}

TEST_P(Runs, ARepeatedActionReplaysTheActionsThatItCalled) {
  const Step inner = app.step("inner");
  const auto execute = [&, first_send = only(1, doubt)] {
    inner();
    first_send();
  };
  const Step outer = app.step("outer", execute, {}, {.on_execute = {.idempotent = "keyed"}});
  execute_run(app, [&] { error_of([&] { at("pay", outer); }); });
  execute_run(app, [&] { EXPECT_EQ(at("pay", outer), Value{"outer done"}); });
  EXPECT_THAT(journal.lines(), ElementsAre("do outer", "do inner", "do outer"));
}

TEST_P(Runs, ABoundaryUndoneSinceItClosedDoesNotReplayAsASuccess) {
  const Step a = app.step("a");
  ScopeRef ref;
  const auto order = [&](bool undoes_itself) {
    ledger.rollback_on_error([&](Boundary& boundary) {
      ref = boundary.ref();
      a();
      if (undoes_itself) boundary.rollback();
    });
  };
  const auto withdrawn = [&] { at("withdrawn", [&] { order(true); }); };
  const auto placed = [&] { at("placed", [&] { order(false); }); };
  execute_run(app, withdrawn);
  execute_run(app, placed);
  ledger.rollback(ref);
  execute_run(app, withdrawn);
  execute_run(app, [&] { EXPECT_EQ(error_of(placed).code(), "EFFECT_SCOPE_TERMINAL"); });
  EXPECT_THAT(journal.lines(), ElementsAre("do a", "undo a", "do a", "undo a"));
}

TEST(RunIds, TellWhenTheirRunWasMade) {
  EXPECT_EQ(time_of_tree(derived_tree_id(kOrder.created_at, "seed")), kOrder.created_at);
  for (const char* other : {"", "order-1", "0123456789abcdefghjkmnpqrs-r1"})
    EXPECT_EQ(time_of_tree(other), std::nullopt);
}

TEST_P(Runs, AreNotEnteredByAnOwnerThatIsFenced) {
  const RunHooks frozen = hooks_of(app);
  app.lose_lease();
  EXPECT_EQ(error_of([&] { DurableRun{app.core, kOrder, frozen}.suspend(); }).code(),
            "ERR_DURABLE_CLAIM_LOST");
  EXPECT_THAT(app.person.list({}), IsEmpty());

  execute_run(start(), [] {}, true);
  app.core.lease().owner();
  EXPECT_EQ(error_of([&] { DurableRun{app.core, kOrder, frozen}.suspend(); }).code(),
            "ERR_DURABLE_CLAIM_LOST");
  EXPECT_EQ(head_of(app)["status"], "closed");
}

TEST_P(Runs, AFinishedOneIsOpenedAgainOnlyUnderAClaimThatStands) {
  execute_run(app, [] {}, true);
  RunHooks stale = hooks_of(app);
  stale.confirm_claim = boom;
  EXPECT_EQ(error_of([&] { DurableRun{app.core, kOrder, stale}.suspend(); }).code(), "BOOM");
  EXPECT_EQ(head_of(app)["status"], "closed");
  execute_run(app, [] {});
  EXPECT_EQ(head_of(app)["status"], "open");
}

TEST_P(Runs, TellWhatWasInHandAndWhetherItsHandlerIsHere) {
  error_of([&] {
    DurableRun run{app.core, kOrder, hooks_of(app)};
    const ContextScope inside{run.enter(InvokeContext::current())};
    at("first", app.step("a"));
    at("second", app.step("b", [&] {
      EXPECT_EQ(run.receipts(), 1);
      app.die();
    }));
    run.save();
  });
  Process& next = start();
  {
    const DurableRun run{next.core, kOrder, hooks_of(next)};
    EXPECT_EQ(run.receipts(), 2);
    EXPECT_TRUE(run.had_action_in_hand(2));
    EXPECT_EQ(run.missing_handler(1), "b@1");
  }
  next.person.reconcile(to_text(receipts_of(next)[1]["id"]), {Outcome::Succeeded, "b done", "seen"});
  next.step("b");
  DurableRun run{next.core, kOrder, hooks_of(next)};
  EXPECT_FALSE(run.had_action_in_hand(2));
  EXPECT_TRUE(run.had_action_in_hand(1));
  EXPECT_EQ(run.missing_handler(1), std::nullopt);
  EXPECT_EQ(run.missing_handler(0), "a@1");
  run.suspend();
  EXPECT_EQ(run.receipts(), 2);
}

TEST_P(Runs, AHeldOneIsListedUntilItGoesOnAndNothingIsUndone) {
  wait_in_boundary(app, app.step("a"));
  DurableRun{app.core, kOrder, hooks_of(app)}.hold("its steps are gone");
  Worker{app.core}.pass();
  EXPECT_EQ(head_of(app)["attention"], Value{List{"run_held"}});
  EXPECT_EQ(head_of(app)["reason"], "its steps are gone");

  DurableRun{app.core, kOrder, hooks_of(app)}.go_on();
  EXPECT_THAT(app.attention(), IsEmpty());
  EXPECT_THAT(journal.undone(), IsEmpty());
}

TEST_P(Runs, AHeldOneWithoutReceiptsIsListedWithAdvice) {
  const RunIdentity odd{"it's; $(x)", "checkout", kOrder.created_at};
  DurableRun{app.core, odd, hooks_of(app)}.hold("its steps are gone");
  const Value shown = app.person.show(DurableRun::ref(app.core, odd).id);
  EXPECT_THAT(to_text(shown["advice"].as_list()[0]["commands"].as_list()[0]),
              HasSubstr(R"(ebb runs show 'it'\''s; $(x)')"));
  DurableRun{app.core, odd, hooks_of(app)}.finish();
  EXPECT_THAT(app.attention(), IsEmpty());
}

TEST_P(Runs, AreListedWithoutEnteringEvenByARenamedApplication) {
  list_held_run(app.core, tree_of(app), "no tree yet");
  EXPECT_THAT(app.person.list({}), IsEmpty());
  execute_run(app, [] {});
  list_held_run(start({.name_space = "other"}).core, tree_of(app), "renamed");
  EXPECT_EQ(head_of(app)["reason"], "renamed");
  unlist_held_run(app.core, tree_of(app));
  EXPECT_THAT(app.attention(), IsEmpty());
}

TEST_P(Runs, AWaitingOneNeedsTheHandlersOfWhatItCouldUndo) {
  const Step a = app.step("a");
  execute_run(app, [&] {
    at("kept", a);
    at("mail", app.irreversible("mail"));
    error_of([&] { at("declined", app.step("declined", boom)); });
    error_of([&] { at("unknown", app.irreversible("unknown", doubt)); });
  });
  in_scope([&] { a(); });
  const RunIdentity later{"order-2", "checkout", kOrder.created_at + Millis{1}};
  wait_in_boundary(app, app.step("b"), later);

  Process& release = start();
  EXPECT_THAT(release.lost_handlers(), ElementsAre("a@1", "unknown@1", "b@1"));
  EXPECT_THAT(release.lost_handlers(1), ElementsAre("a@1", "unknown@1"));
  EXPECT_EQ(release.store->write_calls, 0);
  release.step("a");
  EXPECT_THAT(release.lost_handlers(), ElementsAre("unknown@1", "b@1"));
}

}  // namespace
}  // namespace ebb::ledger::tests

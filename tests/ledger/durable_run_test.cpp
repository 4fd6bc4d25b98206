// The ledger's side of a durable run: suspension and replay.
#include "ledger/calls/durable_run.hpp"

#include "ledger/calls/boundary.hpp"
#include "tests/ledger/fixture.hpp"

namespace ebb::ledger::tests {
namespace {

using Runs = LedgerTest;
EBB_ON_EVERY_STORE(Runs);

const RunIdentity kOrder{"order-1", "checkout", Time{Millis{1'700'000'000'000}}};

[[noreturn]] void park() { throw Error{"PARKED", "the run waits"}; }

/// Executes the run once. It suspends, unless told to finish.
void execute_run(Process& process, const Action& body, bool finish = false) {
  DurableRun run{process.core, kOrder, {.is_suspension = [](const std::exception_ptr& error) {
                   return code_of(error) == "PARKED";
                 }}};
  const ContextScope inside{run.enter(InvokeContext::current())};
  body();
  finish ? run.finish() : run.suspend();
}

template <class Body>
auto at(std::string_view path, const Body& body, int attempt = 1) {
  const ContextScope step{DurableRun::at_step(InvokeContext::current(), path, attempt)};
  return body();
}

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

}  // namespace
}  // namespace ebb::ledger::tests

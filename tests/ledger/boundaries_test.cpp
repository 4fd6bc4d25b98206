// rollback_on_error: what the caller gets for each way that a body and its rollback can end.
#include "tests/ledger/fixture.hpp"

namespace ebb::ledger::tests {
namespace {

using Boundaries = LedgerTest;
EBB_ON_EVERY_STORE(Boundaries);

TEST_P(Boundaries, S09_EachCallHasItsOwnReceiptAndKeys) {
  std::set<std::string> names;
  const auto a = ledger.effect<int, void>("a",
                                          [&](int, const Execution& execution) {
                                            names.insert({execution.receipt.id, execution.idempotency_key});
                                          },
                                          {.recover = [&](const auto& recovery) {
                                            names.insert(recovery.idempotency_key);
                                            journal.add("undo " + std::to_string(recovery.input));
                                          }});
  ledger.rollback_on_error([&](Boundary& boundary) {
    a(1);
    a(2);
    boundary.rollback();
  });
  EXPECT_EQ(names.size(), 6);
  EXPECT_THAT(journal.undone(), ElementsAre("2", "1"));
}

TEST_P(Boundaries, S10_AThrowUndoesInReverseAndIsRethrownItself) {
  const std::exception_ptr thrown = std::make_exception_ptr(std::runtime_error{"out of area"});
  std::exception_ptr caught;
  try {
    ledger.rollback_on_error([&](Boundary&) {
      app.step("a")();
      app.step("b")();
      std::rethrow_exception(thrown);
    });
  } catch (...) {
    caught = std::current_exception();
  }
  EXPECT_EQ(caught, thrown);
  EXPECT_THAT(journal.undone(), ElementsAre("b", "a"));
  EXPECT_THAT(app.attention(), IsEmpty());
}

TEST_P(Boundaries, S11_AReturnKeepsEverything) {
  EXPECT_EQ(ledger.rollback_on_error([&](Boundary&) { return app.step("a")(); }), Value{"a done"});
  EXPECT_THAT(journal.undone(), IsEmpty());
  EXPECT_EQ(start().person.list({})[0]["status"], Value{"closed"});
}

TEST_P(Boundaries, S12_ARequiredBoundaryRefusesTheIrreversible) {
  const Error error = error_of(
      [&] { ledger.rollback_on_error([&](Boundary&) { app.irreversible("mail")(); }, {.name = "signup"}); });
  EXPECT_EQ(error.code(), "EFFECT_RECOVERY_REQUIRED");
  EXPECT_THAT(error.message(),
              ::testing::AllOf(HasSubstr("mail"), HasSubstr("signup"), HasSubstr("best-effort")));
  EXPECT_THAT(journal.lines(), IsEmpty());
}

TEST_P(Boundaries, S13_BestEffortReportsTheIrreversible) {
  const auto body = [&](Boundary&) {
    app.step("a")();
    app.irreversible("b")();
    boom();
  };
  const RollbackError error =
      rollback_error_of([&] { ledger.rollback_on_error(body, {.best_effort = true}); });
  EXPECT_EQ(error.result()->status, RollbackStatus::Partial);
  EXPECT_THAT(statuses(*error.result()), ElementsAre("irreversible", "recovered"));
  EXPECT_EQ(error.data(), to_value(*error.result()));
  EXPECT_EQ(error.docs_url(), "errors.md#effect_rollback_partial");
}

TEST_P(Boundaries, S14_Row04_AFailingUndoStopsNoOtherAndIsListed) {
  const RollbackError error = rollback_error_of([&] {
    ledger.rollback_on_error([&](Boundary&) {
      app.step("a")();
      app.step("b", {}, [] { throw Error{"UNDO_BROKE", "no"}; })();
      boom();
    });
  });
  EXPECT_THAT(statuses(*error.result()), ElementsAre("failed", "recovered"));
  EXPECT_EQ(code_of(error.cause()), "BOOM");
  EXPECT_EQ(code_of(error.recovery_error()), "UNDO_BROKE");
  EXPECT_THAT(to_text(app.attention()[0]["reason"]),
              HasSubstr("b is not undone: its undo failed (UNDO_BROKE"));
  EXPECT_THAT(app.log(), HasSubstr(error.result()->scope.id));
}

TEST_P(Boundaries, S15_ARollbackWaitsForTheEffectInFlight) {
  for (const bool manual : {false, true}) {
    io::Event started;
    std::future<Value> in_flight;
    ScopeRef ref;
    const Step slow = app.step(manual ? "manual" : "thrown", [&] {
      started.set();
      eventually([&] { return app.person.show(ref.id)["root"]["status"] == Value{"rolling_back"}; });
    });
    const Error error = error_of([&] {
      ledger.rollback_on_error([&](Boundary& boundary) {
        ref = boundary.ref();
        in_flight = std::async(std::launch::async, boundary.carry([&] { return slow(); }));
        started.wait();
        if (manual) boundary.rollback();
        boom();
      });
    });
    EXPECT_EQ(error.code(), "BOOM");
  }
  EXPECT_THAT(journal.undone(), ElementsAre("thrown", "manual"));
}

TEST_P(Boundaries, S16_ARollbackThatCannotBeRecordedHasNoResult) {
  const RollbackError error = rollback_error_of([&] {
    ledger.rollback_on_error([&](Boundary&) {
      app.step("a")();
      app.store->down = true;
      boom();
    });
  });
  EXPECT_FALSE(error.result());
  EXPECT_EQ(code_of(error.cause()), "BOOM");
  EXPECT_EQ(code_of(error.recovery_error()), "EFFECT_STORE_UNAVAILABLE");
  EXPECT_THAT(journal.undone(), IsEmpty());

  app.store->down = false;
  app.work_until([&] { return !journal.undone().empty() && app.attention().empty(); });
  EXPECT_THAT(journal.lines(), ElementsAre("do a", "undo a"));
}

TEST_P(Boundaries, S17_AfterACompleteManualRollbackTheEndingPassesThrough) {
  const Step a = app.step("a");
  const auto undo_then = [&](const Action& ending) {
    return ledger.rollback_on_error([&](Boundary& boundary) {
      a();
      boundary.rollback();
      ending();
      return 42;
    });
  };
  EXPECT_EQ(undo_then([] {}), 42);
  EXPECT_EQ(error_of([&] { undo_then(boom); }).code(), "BOOM");
  EXPECT_THAT(journal.undone(), ElementsAre("a", "a"));
}

TEST_P(Boundaries, S18_ARollbackUnderWayAdmitsNothing) {
  const Step late =
      app.step("late", {}, {}, {.resources = [](const Value&) -> std::vector<EffectResource> { boom(); }});
  std::function<Value()> call_late;
  std::string code;
  const Step a = app.step("a", {}, [&] { code = error_of(call_late).code(); });
  ledger.rollback_on_error([&](Boundary& boundary) {
    call_late = boundary.carry([&] { return late(); });
    a();
    boundary.rollback();
  });
  EXPECT_EQ(code, "EFFECT_SCOPE_TERMINAL");
  EXPECT_EQ(error_of(call_late).code(), "EFFECT_SCOPE_TERMINAL");
}

TEST_P(Boundaries, S19_AFailedManualRollbackFailsOnlyARequiredBoundary) {
  const Step a = app.step("a", {}, boom);
  const auto body = [&](Boundary& boundary) {
    a();
    EXPECT_EQ(boundary.rollback().status, RollbackStatus::Failed);
    EXPECT_EQ(boundary.rollback().status, RollbackStatus::Failed);
    return 42;
  };
  EXPECT_FALSE(rollback_error_of([&] { ledger.rollback_on_error(body); }).cause());
  EXPECT_EQ(ledger.rollback_on_error(body, {.best_effort = true}), 42);
  EXPECT_THAT(journal.undone(), ElementsAre("a", "a"));
}

TEST_P(Boundaries, S20_AThrowAfterAFailedManualRollbackIsTheCause) {
  const RollbackError error = rollback_error_of([&] {
    ledger.rollback_on_error([&](Boundary& boundary) {
      app.step("a", {}, boom)();
      boundary.rollback();
      throw Error{"LATER", "after the rollback"};
    });
  });
  EXPECT_EQ(code_of(error.cause()), "LATER");
  EXPECT_THAT(journal.undone(), ElementsAre("a"));
}

TEST_P(Boundaries, S21_SwallowingTheErrorOfAManualRollbackDoesNotHideIt) {
  const RollbackError error = rollback_error_of([&] {
    ledger.rollback_on_error([&](Boundary& boundary) {
      app.step("a")();
      app.store->down = true;
      EXPECT_EQ(error_of([&] { boundary.rollback(); }).code(), "EFFECT_STORE_UNAVAILABLE");
    });
  });
  EXPECT_FALSE(error.result());
  EXPECT_FALSE(error.cause());
}

TEST_P(Boundaries, Row01_TheCallersCancellationDoesNotReachTheUndo) {
  const CancellationSource caller;
  const ContextScope cancellable{InvokeContext::current().with_cancellation(caller.token())};
  const Step a = app.step("a", {}, [&] {
    io::sleep_for(Millis{5}, InvokeContext::current().cancellation());
    journal.add("slept");
  });
  const Error error = error_of([&] {
    ledger.rollback_on_error([&](Boundary&) {
      a();
      caller.cancel();
      app.step("b")();
    });
  });
  EXPECT_EQ(error.code(), kCancelledCode);
  EXPECT_THAT(journal.lines(), ElementsAre("do a", "undo a", "slept"));
}

TEST_P(Boundaries, ThreeActionsCostFourWrites) {
  Process& quiet = start({.background = false});
  const Step a = quiet.step("a");
  quiet.ledger.rollback_on_error([&](Boundary&) {
    for (int call = 0; call < 3; ++call) a();
  });
  EXPECT_EQ(quiet.store->write_calls, 4);
}

TEST_P(Boundaries, PastItsCapacityTheLedgerRefusesNewScopesUntilOneEnds) {
  Process& small = start({.capacity = 1});
  const Step a = small.step("a");
  small.ledger.rollback_on_error([&](Boundary&) {
    a();
    const ContextScope elsewhere{InvokeContext::root()};
    EXPECT_EQ(error_of([&] { a(); }).code(), "EFFECT_OVERLOADED");
  });
  a();
  EXPECT_THAT(journal.lines(), ElementsAre("do a", "do a"));
}

}  // namespace
}  // namespace ebb::ledger::tests

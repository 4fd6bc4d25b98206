// Boundaries inside boundaries, and effects inside effects.
#include "tests/ledger/fixture.hpp"

namespace ebb::ledger::tests {
namespace {

using Nesting = LedgerTest;
EBB_ON_EVERY_STORE(Nesting);

TEST_P(Nesting, S28_AChildIsOneRowAndUndoneInItsPlace) {
  const ScopeRef ref = in_scope([&] {
    app.step("a")();
    ledger.rollback_on_error([&](Boundary&) {
      app.step("b")();
      app.step("c")();
    });
    ledger.rollback_on_error([](Boundary&) {});
    app.step("d")();
  });
  const RollbackResult result = ledger.rollback(ref);
  EXPECT_THAT(journal.undone(), ElementsAre("d", "c", "b", "a"));
  ASSERT_THAT(statuses(result), ElementsAre("recovered", "recovered", "recovered"));
  EXPECT_THAT(result.units[1].effect_ids, ElementsAre("b", "c"));
}

TEST_P(Nesting, S29_AChildThatUndidItselfIsAlreadyRecovered) {
  const auto child = [&](Boundary&) {
    app.step("a")();
    boom();
  };
  const ScopeRef ref = in_scope([&] { error_of([&] { ledger.rollback_on_error(child); }); });
  EXPECT_THAT(statuses(ledger.rollback(ref)), ElementsAre("already_recovered"));
  EXPECT_THAT(journal.undone(), ElementsAre("a"));
}

TEST_P(Nesting, S30_AChildRolledBackByItsRefIsAlreadyRecovered) {
  ledger.rollback_on_error([&](Boundary& parent) {
    ledger.rollback(in_scope([&] { app.step("a")(); }));
    EXPECT_THAT(statuses(parent.rollback()), ElementsAre("already_recovered"));
  });
  EXPECT_THAT(journal.undone(), ElementsAre("a"));
}

TEST_P(Nesting, S31_AnEffectIsUndoneBeforeThoseThatItCalled) {
  const Step x = app.step("x");
  const Step y = app.step("y");
  const Step p = app.step("p", [&] {
    x();
    y();
  });
  ledger.rollback(in_scope([&] { p(); }));
  EXPECT_THAT(journal.undone(), ElementsAre("p", "y", "x"));

  // Outside any boundary, each has a scope of its own.
  EXPECT_THAT(statuses(ledger.rollback(ledger.receipt(p.run().receipt).scope)), ElementsAre("recovered"));
}

TEST_P(Nesting, S32_ALiveChildIsStoppedAndUndoesItself) {
  const Step a = app.step("a");
  io::Event child_is_live;
  ledger.rollback_on_error([&](Boundary& parent) {
    const auto child = [&](Boundary&) {
      a();
      child_is_live.set();
      eventually([&] { return app.person.list({})[0]["status"] == Value{"rolling_back"}; });
      a();
    };
    auto code =
        std::async(std::launch::async,
                   parent.carry([&] { return error_of([&] { ledger.rollback_on_error(child); }).code(); }));
    child_is_live.wait();
    EXPECT_THAT(statuses(parent.rollback()), ElementsAre("already_recovered"));
    EXPECT_EQ(code.get(), "EFFECT_SCOPE_TERMINAL");
  });
  EXPECT_THAT(journal.lines(), ElementsAre("do a", "undo a"));
}

TEST_P(Nesting, S33_ASignalInsideAChildCancelsTheParent) {
  const CancellationSource signal;
  const ScopeRef ref = in_scope([&] {
    in_scope([&] {
      app.step("a")();
      app.step("b", {}, [&] { signal.cancel(); })();
    });
  });
  const RollbackResult result = ledger.rollback(ref, {.signal = signal.token()});
  EXPECT_THAT(statuses(result), ElementsAre("cancelled"));
  EXPECT_EQ(result.status, RollbackStatus::Cancelled);
}

TEST_P(Nesting, S34_AChildWithOnlyTheIrreversibleIsIrreversible) {
  const ScopeRef ref = ledger.rollback_on_error([&](Boundary& required) {
    ledger.rollback_on_error([&](Boundary&) { app.irreversible("mail")(); }, {.best_effort = true});
    return required.ref();
  });
  const RollbackResult result = ledger.rollback(ref);
  EXPECT_THAT(statuses(result), ElementsAre("irreversible"));
  EXPECT_EQ(result.status, RollbackStatus::NotPossible);
}

TEST_P(Nesting, S35_AFailureInsideAChildOutranksTheIrreversible) {
  const ScopeRef ref = in_scope([&] {
    in_scope([&] {
      app.step("a", {}, boom)();
      app.irreversible("mail")();
    });
  });
  const RollbackResult result = ledger.rollback(ref);
  EXPECT_THAT(statuses(result), ElementsAre("failed"));
  EXPECT_EQ(result.status, RollbackStatus::Failed);
}

TEST_P(Nesting, S36_AParentWaitsForAChildThatNobodyAwaits) {
  const Step a = app.step("a");
  io::Event child_is_live;
  io::Event parent_returns;
  std::future<void> unawaited;
  ledger.rollback_on_error([&](Boundary& parent) {
    unawaited = std::async(std::launch::async, parent.carry([&] {
      ledger.rollback_on_error([&](Boundary&) {
        child_is_live.set();
        parent_returns.wait();
        a();
        a();
      });
    }));
    child_is_live.wait();
    parent_returns.set();
  });
  EXPECT_THAT(journal.lines(), ElementsAre("do a", "do a"));
  unawaited.get();
}

TEST_P(Nesting, S37_WorkInsideAScopeCannotWaitForItsRollback) {
  const int result = ledger.rollback_on_error([&](Boundary& ancestor) {
    const auto expect_refusals = [&] {
      EXPECT_EQ(error_of([&] { ancestor.rollback(); }).code(), "EFFECT_SCOPE_TERMINAL");
      EXPECT_EQ(error_of([&] { ledger.rollback(ancestor.ref()); }).code(), "EFFECT_SCOPE_TERMINAL");
    };
    in_scope(expect_refusals);
    app.step("a", expect_refusals)();
    return 42;
  });
  EXPECT_EQ(result, 42);
  EXPECT_THAT(journal.undone(), IsEmpty());
}

TEST_P(Nesting, AParentRetriesWhatItsChildCouldNotUndo) {
  const auto child = [&](Boundary&) {
    app.step("b", {}, only(1, boom))();
    boom();
  };
  const Error error = error_of([&] {
    ledger.rollback_on_error([&](Boundary&) {
      app.step("a")();
      ledger.rollback_on_error(child);
    });
  });
  EXPECT_EQ(error.code(), "EFFECT_ROLLBACK_PARTIAL");
  EXPECT_THAT(journal.undone(), ElementsAre("b", "b", "a"));
  EXPECT_THAT(app.attention(), IsEmpty());
}

TEST_P(Nesting, EndlessNestingIsRefusedAndUndone) {
  const Step a = app.step("a");
  const std::function<void(Boundary&)> deeper = [&](Boundary&) { ledger.rollback_on_error(deeper); };
  const Error error = error_of([&] {
    ledger.rollback_on_error([&](Boundary& boundary) {
      a();
      deeper(boundary);
    });
  });
  EXPECT_EQ(error.code(), "EFFECT_LIMIT_EXCEEDED");
  EXPECT_THAT(journal.undone(), ElementsAre("a"));
  EXPECT_EQ(app.person.show(to_text(app.person.list({})[0]["id"]))["scopes"].as_list().size(),
            Tree::kMaxDepth + 1);
}

}  // namespace
}  // namespace ebb::ledger::tests

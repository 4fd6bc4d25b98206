// Undos on a shared resource: their order within a tree, and their conflicts with other trees.
#include "tests/ledger/fixture.hpp"

namespace ebb::ledger::tests {
namespace {

class Order : public LedgerTest {
 protected:
  /// Writes its input to `cell`, and puts back what was there.
  Step setter(Process& process, const std::string& id, const Action& on_do = {}, const Action& on_undo = {},
              EffectOptions<Value, Value, Value> options = {}) {
    if (!options.resources)
      options.resources = [](const Value&) { return std::vector<EffectResource>{{"cell", "1"}}; };
    if (!options.capture) options.capture = [this](const Value&, const ReceiptRef&) { return cell; };
    options.recover = [this, on_undo](const Recovery<Value, Value, Value>& undo) {
      if (on_undo) on_undo();
      cell = undo.captured;
    };
    const auto execute = [this, on_do](const Value& input, const Execution&) {
      if (on_do) on_do();
      return cell = input;
    };
    return process.ledger.effect<Value, Value, Value>(id, execute, std::move(options));
  }

  RollbackResult failed_boundary(const Action& body, const BoundaryOptions& options = {}) {
    const auto failing = [&](Boundary&) {
      body();
      boom();
    };
    return *rollback_error_of([&] { ledger.rollback_on_error(failing, options); }).result();
  }

  static bool lists_a_conflict(const Process& process) {
    const List scopes = process.attention();
    return !scopes.empty() && scopes[0]["dueAt"].is_null() && scopes[0]["owner"].is_null() &&
           std::ranges::count(scopes[0]["attention"].as_list(), Value{"conflict"}) == 1;
  }

  Value cell = "original";
};
EBB_ON_EVERY_STORE(Order);

TEST_P(Order, TheEarlierWriteWaitsForTheLaterAndSaysSo) {
  const RollbackResult result = failed_boundary([&] {
    app.step("other")();
    ledger.rollback_on_error([&](Boundary&) { setter(app, "first")("a"); });
    setter(app, "second")("b");
    setter(app, "third", {}, only(1, boom))("c");
  });
  EXPECT_THAT(statuses(result), ElementsAre("failed", "ambiguous", "ambiguous", "recovered"));
  EXPECT_EQ(result.units[1].error->code, "EFFECT_RECOVERY_DEFERRED");
  EXPECT_THAT(result.units[1].error->message, HasSubstr("third (" + result.units[0].unit_id + ")"));
  EXPECT_THAT(to_json(app.person.show(result.scope.id)["advice"]), HasSubstr("waits for the later second"));
  app.work_until_calm();
  EXPECT_EQ(cell, Value{"original"});
}

TEST_P(Order, ItWaitsForAnUnknownWriteUntilThatIsSettled) {
  const RollbackResult result = failed_boundary([&] {
    setter(app, "first")("a");
    setter(app, "second", doubt)("b");
  });
  app.work_until([&] { return app.attention()[0]["dueAt"].is_null(); });
  EXPECT_EQ(cell, Value{"a"});
  app.person.reconcile(result.units[0].unit_id, {.outcome = Outcome::Failed, .reason = "not there"});
  app.work_until_calm();
  EXPECT_EQ(cell, Value{"original"});
}

TEST_P(Order, NothingWaitsWithoutACaptureOrForWhatWillNeverRun) {
  const StepOptions on_the_cell{
      .resources = [](const Value&) { return std::vector<EffectResource>{{"cell", "1"}}; }};
  const auto elsewhere = [](const Value&) { return std::vector<EffectResource>{{"cell", "1", "other"}}; };
  const auto without_captures = [&] {
    app.step("a", {}, {}, on_the_cell)();
    app.step("b", {}, boom, on_the_cell)();
  };
  EXPECT_THAT(statuses(failed_boundary(without_captures)), ElementsAre("failed", "recovered"));

  const auto beyond_reach = [&] {
    setter(app, "first")("a");
    app.irreversible("mail", {}, on_the_cell)();
    setter(app, "refused", {}, boom, {.on_recover = {.refused = [](const Error&) { return true; }}})("b");
    setter(app, "elsewhere", {}, boom, {.resources = elsewhere})("c");
  };
  const RollbackResult result = failed_boundary(beyond_reach, {.best_effort = true});
  EXPECT_THAT(statuses(result), ElementsAre("failed", "failed", "irreversible", "recovered"));
  // Its undo would now bring back the value in between.
  EXPECT_EQ(ledger.recover({result.units[1].unit_id, "refused"}).status, UnitStatus::Conflict);
}

TEST_P(Order, StrictOrderBindsUnitsThatShareNothing) {
  const auto body = [&] {
    ledger.rollback_on_error([&](Boundary&) { app.step("a")(); });
    app.step("b", {}, only(1, boom))();
  };
  EXPECT_THAT(statuses(failed_boundary(body, {.strict_order = true})), ElementsAre("failed", "ambiguous"));
  app.work_until_calm();
  EXPECT_THAT(journal.undone(), ElementsAre("b", "b", "a"));
}

TEST_P(Order, AWriteInABoundaryThatEndedLaterIsStillUndoneInItsTurn) {
  const Step set = setter(app, "set");
  const auto body = [&](Boundary& outer) {
    auto in_the_outer = outer.carry([&] { set("b"); });
    ledger.rollback_on_error([&](Boundary&) {
      set("a");
      in_the_outer();
    });
    boom();
  };
  EXPECT_EQ(error_of([&] { ledger.rollback_on_error(body); }).code(), "BOOM");
  EXPECT_EQ(cell, Value{"original"});
}

TEST_P(Order, AWriteMadeAfterAnUndoIsNoConflict) {
  const Step set = setter(app, "set");
  const ScopeRef ref = in_scope([&] {
    ledger.recover(set.run("a").receipt);
    set("b");
  });
  EXPECT_EQ(ledger.rollback(ref).status, RollbackStatus::Completed);
  EXPECT_EQ(cell, Value{"original"});
}

TEST_P(Order, LateNewsBehindAnUndoneWriteListsAConflict) {
  Process& next = start();
  setter(next, "first");
  setter(next, "late", {}, {}, {.on_execute = {.verify = [](const Value&, const Execution&) {
                                  return Verdict<Value>{Outcome::Failed};
                                }}});
  const auto freeze = [&] {
    app.lose_lease();
    const ContextScope elsewhere{InvokeContext::root()};
    next.work_until_calm();
  };
  error_of([&] {
    ledger.rollback_on_error([&](Boundary&) {
      setter(app, "first")("a");
      setter(app, "late", freeze)("b");
    });
  });
  next.work_until([&] { return lists_a_conflict(next); });
  EXPECT_EQ(cell, Value{"b"});
  next.person.rollback(to_text(next.attention()[0]["id"]), "the value in between will do", Conflict::Force);
  EXPECT_EQ(cell, Value{"a"});
  EXPECT_THAT(next.attention(), IsEmpty());
}

TEST_P(Order, ALateUndoBehindAnUndoneWriteListsAConflict) {
  Process& next = start();
  setter(next, "first");
  setter(next, "second", {}, {}, {.on_recover = {.idempotent = "sets a constant"}});
  const ScopeRef ref = in_scope([&] {
    setter(app, "first")("a");
    setter(app, "second", {}, [&] {
      app.lose_lease();
      next.work_until_calm();
    })("b");
  });
  error_of([&] { ledger.rollback(ref); });
  next.work_until([&] { return lists_a_conflict(next); });
  EXPECT_EQ(cell, Value{"a"});
  next.person.dismiss(ref.id, "put right by hand");
  EXPECT_THAT(next.attention(), IsEmpty());
}

TEST_P(Order, AnotherTreesLaterChangeIsListedUntilItIsUndoneOrTheUndoIsForced) {
  const Step set = setter(app, "set", {}, {}, {.list_conflicts = true});
  for (const bool forced : {false, true}) {
    const ScopeRef mine = in_scope([&] { set("mine"); });
    const ScopeRef theirs = in_scope([&] { set("theirs"); });
    const RollbackResult result = ledger.rollback(mine);
    EXPECT_THAT(statuses(result), ElementsAre("conflict"));
    EXPECT_THAT(result.units[0].error->message, HasSubstr(theirs.id));
    EXPECT_TRUE(lists_a_conflict(app));
    EXPECT_EQ(cell, Value{"theirs"});

    if (!forced) ledger.rollback(theirs);
    EXPECT_THAT(statuses(ledger.rollback(mine, {.conflict = forced ? Conflict::Force : Conflict::Fail})),
                ElementsAre("recovered"));
    EXPECT_EQ(cell, Value{"original"});
    EXPECT_THAT(app.attention(), IsEmpty());
  }
}

TEST_P(Order, OnlyALaterChangeThatStandsOnTheSameResourceIsAConflict) {
  const auto named = [](const Value& input) {
    return std::vector<EffectResource>{{"cell", to_text(input["id"]), to_text(input["in"])}};
  };
  const Step set = setter(app, "set", {}, {}, {.resources = named, .list_conflicts = true});
  const auto on = [](const char* id, const char* name_space = "") {
    return Map{{"id", id}, {"in", name_space}};
  };
  set(on("1"));
  const ScopeRef mine = in_scope([&] {
    set(on("1"));
    set(on(""));
  });
  for (const Map& other : {on("2"), on("1", "other"), on("")}) set(other);
  error_of([&] { setter(app, "failing", boom)(); });
  setter(start({.name_space = "another application"}), "set")();
  EXPECT_EQ(ledger.rollback(mine).status, RollbackStatus::Completed);
}

TEST_P(Order, TheLaterChangeIsNotAlwaysThatOfTheYoungerScope) {
  const Step set = setter(app, "set", {}, {}, {.list_conflicts = true});
  ScopeRef younger;
  const ScopeRef older = in_scope([&] {
    std::thread{[&] { younger = in_scope([&] { set("first"); }); }}.join();
    set("second");
  });
  EXPECT_THAT(statuses(ledger.rollback(younger)), ElementsAre("conflict"));
  EXPECT_THAT(statuses(ledger.rollback(older)), ElementsAre("recovered"));
}

TEST_P(Order, AConflictWithAScopeThatIsStillOpenPassesByItself) {
  const Step set = setter(app, "set", {}, {}, {.list_conflicts = true});
  const ScopeRef mine = in_scope([&] { set("mine"); });
  error_of([&] {
    ledger.rollback_on_error([&](Boundary&) {
      set("theirs");
      EXPECT_THAT(statuses(ledger.rollback(mine)), ElementsAre("conflict"));
      boom();
    });
  });
  app.work_until_calm();
  EXPECT_EQ(cell, Value{"original"});
}

TEST_P(Order, OfTwoWritesSideBySideTheLastToCaptureIsUndoneFirst) {
  const Step quick = setter(app, "quick");
  const auto body = [&](Boundary& boundary) {
    auto write_beside = boundary.carry([&] { quick("b"); });
    const auto land_and_answer_late = [&] {
      cell = "a";
      write_beside();
    };
    setter(app, "slow", land_and_answer_late)("a");
    boom();
  };
  EXPECT_EQ(error_of([&] { ledger.rollback_on_error(body); }).code(), "BOOM");
  EXPECT_EQ(cell, Value{"original"});
}

TEST_P(Order, AmongTreesTheLaterChangeIsTheLastToCapture) {
  const Step quick = setter(app, "quick", {}, {}, {.list_conflicts = true});
  ScopeRef first;
  const auto read_late = [&](const Value&, const ReceiptRef&) {
    std::thread{[&] { first = in_scope([&] { quick("first"); }); }}.join();
    return cell;
  };
  const Step slow = setter(app, "slow", {}, {}, {.capture = read_late, .list_conflicts = true});
  const ScopeRef second = in_scope([&] { slow("second"); });
  EXPECT_THAT(statuses(ledger.rollback(first)), ElementsAre("conflict"));
  EXPECT_THAT(statuses(ledger.rollback(second)), ElementsAre("recovered"));
  EXPECT_THAT(statuses(ledger.rollback(first)), ElementsAre("recovered"));
  EXPECT_EQ(cell, Value{"original"});
}

TEST_P(Order, AnInnerRollbackIsNoConflictForAStrictBoundary) {
  const auto body = [&](Boundary& outer) {
    auto in_the_outer = outer.carry([&] { app.step("b")(); });
    error_of([&] {
      ledger.rollback_on_error([&](Boundary&) {
        app.step("a")();
        in_the_outer();
        boom();
      });
    });
    boom();
  };
  EXPECT_EQ(error_of([&] { ledger.rollback_on_error(body, {.strict_order = true}); }).code(), "BOOM");
  EXPECT_THAT(journal.undone(), ElementsAre("a", "b"));
}

TEST_P(Order, AWriteMadeWhileAnUndoIsInDoubtIsAConflict) {
  ReceiptRef first;
  const ScopeRef ref = in_scope([&] {
    first = setter(app, "first", {}, doubt).run("a").receipt;
    ledger.recover(first);
    setter(app, "second")("b");
  });
  cell = "original";
  ledger.reconcile(first, {.outcome = Outcome::Succeeded, .reason = "it landed after all"});
  EXPECT_THAT(statuses(ledger.rollback(ref)), ElementsAre("conflict", "already_recovered"));
  EXPECT_EQ(cell, Value{"original"});
}

TEST_P(Order, TwoTreesDoNotWaitForEachOtherForEver) {
  const Step set = setter(app, "set", {}, {}, {.list_conflicts = true});
  const Step stuck =
      setter(app, "stuck", {}, boom, {.on_recover = {.refused = [](const Error&) { return true; }}});
  ScopeRef between;
  const ScopeRef around = in_scope([&] {
    set("a");
    std::thread{[&] { between = in_scope([&] { set("b"); }); }}.join();
    stuck("c");
  });
  {
    const Hold at_work = app.core.hold(around.id);
    const Hold also_at_work = app.core.hold(between.id);
    EXPECT_THAT(statuses(ledger.rollback(around)), ElementsAre("failed", "conflict"));
    EXPECT_THAT(statuses(ledger.rollback(between)), ElementsAre("conflict"));
  }
  const auto is_left_to_a_person = [](const Value& scope) { return scope["dueAt"].is_null(); };
  app.work_until([&] { return std::ranges::count_if(app.attention(), is_left_to_a_person) == 2; });
  EXPECT_EQ(cell, Value{"c"});
}

TEST_P(Order, AUnitThatWaitsStopsAskingForAHandlerThatIsBack) {
  const RollbackResult result = failed_boundary([&] {
    setter(app, "first")("a");
    setter(app, "second", doubt)("b");
  });
  app.work_until([&] { return app.attention()[0]["dueAt"].is_null(); });
  const Hold held = app.core.hold(result.scope.id);
  app.die();

  Process& next = start();
  const auto lacks_it = [&] {
    return std::ranges::count(next.attention()[0]["attention"].as_list(), Value{"handler_unavailable"}) == 1;
  };
  next.work_until(lacks_it);
  setter(next, "first");
  next.work_until([&] { return !lacks_it(); });
}

}  // namespace
}  // namespace ebb::ledger::tests

// Trying a failed run again. No journal answers here, so every step replays from the ledger.
#include "ledger/calls/standing.hpp"
#include "tests/ledger/runs.hpp"

namespace ebb::ledger::tests {
namespace {

using enum ScopeKind;

class Retries : public LedgerTest {
 protected:
  /// Executes the run to its end. Returns its error's code, or "completed".
  std::string outcome_of(const Action& body) { return outcome_in(app, body); }
  std::string outcome_in(Process& process, const Action& body) {
    RunHooks hooks = hooks_of(process);
    hooks.forget_steps_here = [&] {
      journal.add("forget");
      after_forgetting();
    };
    DurableRun run{process.core, kOrder, hooks};
    const ContextScope inside{run.enter(InvokeContext::current())};
    std::string outcome = "completed";
    try {
      body();
    } catch (const Error& error) {
      outcome = error.code();
    }
    outcome == "PARKED" ? run.suspend() : run.finish();
    return outcome;
  }

  void retry() { allow_retry(person.core, tree_of(app), "the partner is back"); }
  std::string refusal() {
    const Error error = error_of([&] { retry(); });
    EXPECT_EQ(error.code(), "ERR_DURABLE_RETRY_REFUSED");
    return error.message();
  }
  std::string receipt(std::size_t number) const { return to_text(receipts_of(app)[number]["id"]); }

  Process& person = start({.name_space = "operator", .all_namespaces = true});
  Action after_forgetting = [] {};
};
EBB_ON_EVERY_STORE(Retries);

TEST_P(Retries, AFailedActionIsMadeAgainOnceForEachUnderNewKeys) {
  const Step a = app.step("a");
  const Step b = app.step("b", only(3, boom));
  const auto body = [&] {
    at("a", a);
    at("b", b);
  };
  for (int round = 0; round < 3; ++round) {
    EXPECT_EQ(outcome_of(body), "BOOM");
    EXPECT_EQ(outcome_of(body), "BOOM");  // as after a crash before the journal heard of it
    retry();
  }
  EXPECT_EQ(outcome_of(body), "completed");
  EXPECT_THAT(journal.lines(), ElementsAre("do a", "do b", "do b", "do b", "do b"));
  std::set<std::string> keys;
  for (const Value& made : receipts_of(app)) keys.insert(to_text(made["executionKey"]));
  EXPECT_EQ(keys.size(), 5);
  EXPECT_THAT(to_json(app.person.show(tree_of(app))["timeline"]), HasSubstr("the partner is back"));
}

TEST_P(Retries, AnUnknownOutcomeMustBeReconciledAndIsThenNotMadeTwice) {
  const Step pay = app.step("pay", [refuse_once = only(1, boom)] {
    refuse_once();
    doubt();
  });
  Value output;
  const auto two_attempts = [&] {
    EXPECT_EQ(error_of([&] { at("pay", pay); }).code(), "BOOM");
    output = at("pay", pay, 2);
  };
  EXPECT_EQ(outcome_of(two_attempts), "EFFECT_OUTCOME_AMBIGUOUS");
  app.person.dismiss(tree_of(app), "later");
  EXPECT_THAT(refusal(), HasSubstr("ebb effects show " + receipt(1)));
  app.person.reconcile(receipt(1), {Outcome::Succeeded, "found", "seen"});
  retry();
  EXPECT_EQ(outcome_of(two_attempts), "completed");
  EXPECT_EQ(output, "found");
  EXPECT_THAT(journal.lines(), ElementsAre("do pay", "do pay"));
}

TEST_P(Retries, AnUndoneBoundaryStartsAgainWithOneForgettingForAllInside) {
  const Step a = app.step("a");
  const Action fail_twice = only(2, boom);
  const Action wait_once = only(1, park);
  const auto inner = [&] {
    at("a", a);
    fail_twice();
    wait_once();
  };
  const auto body = [&] {
    scope_at(app, "outer", Required, [&] { scope_at(app, "inner", Required, inner); });
  };
  for (int round = 0; round < 2; ++round) {
    EXPECT_EQ(outcome_of(body), "BOOM");
    EXPECT_EQ(outcome_of(body), "BOOM");
    retry();
  }
  EXPECT_EQ(outcome_of(body), "PARKED");
  EXPECT_THAT(refusal(), HasSubstr("still open"));
  EXPECT_EQ(outcome_of(body), "completed");
  EXPECT_THAT(journal.lines(), ElementsAre("do a", "undo a", "forget", "do a", "undo a", "forget", "do a"));
  EXPECT_THAT(app.attention(), IsEmpty());
}

TEST_P(Retries, ACrashWhileForgettingForgetsAgainBeforeAnythingIsMade) {
  const Action fail_once = only(1, boom);
  const auto outcome = [&](Process& process) {
    const Step a = process.step("a");
    return outcome_in(process, [&] {
      scope_at(process, "order", Required, [&] {
        at("a", a);
        fail_once();
      });
    });
  };
  EXPECT_EQ(outcome(app), "BOOM");
  retry();
  Process& doomed = start();
  after_forgetting = only(1, [&] { doomed.die(); });
  error_of([&] { outcome(doomed); });
  EXPECT_EQ(outcome(start()), "completed");
  EXPECT_THAT(journal.lines(), ElementsAre("do a", "undo a", "forget", "forget", "do a"));
}

TEST_P(Retries, AnAbandonedBoundaryStartsAgainOnceItIsUndoneAndItsClaimsDoNotCount) {
  const Step a = app.step("a");
  const Action wait_once = only(1, park);
  const auto here = [] { return *Position::of(InvokeContext::current()); };
  const auto body = [&] {
    scope_at(app, "order", Required, [&] {
      at("a", [&] { record_claim(here(), a.run().receipt.id, "holder"); });
      wait_once();
    });
  };
  EXPECT_EQ(outcome_of(body), "PARKED");
  EXPECT_EQ(outcome_of(boom), "BOOM");
  EXPECT_THAT(refusal(), HasSubstr("a is not undone"));
  app.work_until_calm();
  retry();
  const auto replay = [&] {
    EXPECT_EQ(receipts_claimed_by(here(), "holder").size(), 0);
    body();
    EXPECT_EQ(receipts_claimed_by(here(), "holder").size(), 1);
  };
  EXPECT_EQ(outcome_of(replay), "completed");
  EXPECT_THAT(journal.lines(), ElementsAre("do a", "undo a", "forget", "do a"));
}

TEST_P(Retries, APassiveScopeGoesOnUnderItsRef) {
  const Step a = app.step("a");
  const Step b = app.step("b", only(2, boom));
  std::string id;
  const auto body = [&] {
    id = scope_at(app, "steps", Passive, [&] {
      at("a", a);
      at("b", b);
    });
  };
  for (int round = 0; round < 2; ++round) {
    EXPECT_EQ(outcome_of(body), "BOOM");
    EXPECT_EQ(outcome_of(body), "BOOM");
    retry();
  }
  EXPECT_EQ(outcome_of(body), "completed");
  app.person.rollback(id, "all of it");
  EXPECT_THAT(journal.lines(), ElementsAre("do a", "do b", "do b", "do b", "undo b", "undo a"));
}

TEST_P(Retries, AreRefusedAfterAPartialRollback) {
  const auto partly_irreversible = [&] {
    at("mail", app.irreversible("mail"));
    boom();
  };
  outcome_of([&] { scope_at(app, "order", BestEffort, partly_irreversible); });
  app.person.dismiss(tree_of(app), "it cannot be helped");
  EXPECT_THAT(refusal(), HasSubstr("it is irreversible; see `ebb effects show " + receipt(0)));
}

TEST_P(Retries, AreRefusedOnceWhatTheRunWentOnFromIsUndone) {
  const Step a = app.step("a");
  std::string kept;
  outcome_of([&] {
    kept = scope_at(app, "order", Required, [&] { at("a", a); });
    boom();
  });
  retry();
  app.person.rollback(kept, "refunded");
  EXPECT_THAT(refusal(), HasSubstr("undone since it ended; see `ebb effects show " + receipt(0)));
}

TEST_P(Retries, AreRefusedWithoutATreeOrOnceItIsRolledBack) {
  EXPECT_THAT(refusal(), HasSubstr("does not have its scope"));
  outcome_of(boom);
  app.person.rollback(tree_of(app), "give up");
  EXPECT_THAT(refusal(), HasSubstr("its own scope is rolled back"));
}

}  // namespace
}  // namespace ebb::ledger::tests

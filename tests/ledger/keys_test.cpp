// Boundaries that run once for a key, and passive scopes that a key joins.
#include <thread>

#include "ledger/calls/boundary.hpp"
#include "tests/ledger/fixture.hpp"

namespace ebb::ledger::tests {
namespace {

class Keys : public LedgerTest {
 protected:
  /// Its result is the ref of the scope that ran.
  static ScopeRef once(Process& process, const Action& body, const ScopeKey& key = {"k"},
                       const BoundaryOptions& options = {}) {
    const auto run = [&](Boundary& boundary) {
      body();
      return boundary.ref();
    };
    return process.ledger.run_once(key, run, options);
  }
  static std::string refusal(Process& process, const ScopeKey& key = {"k"}) {
    return error_of([&] { once(process, [] { ADD_FAILURE() << "it ran"; }, key); }).code();
  }
  static ScopeRef join(Process& process, const Action& body) {
    return process.ledger.join_scope({"turn"}, [&](Boundary& boundary) {
      body();
      return boundary.ref();
    });
  }
};
EBB_ON_EVERY_STORE(Keys);

TEST_P(Keys, ARepeatGetsTheKeptResultInAnyProcessEvenAfterARollback) {
  const Step a = app.step("a");
  const ScopeRef first = once(app, [&] { a(); });
  EXPECT_EQ(once(app, [&] { a(); }), first);
  ledger.rollback(first);
  EXPECT_EQ(once(start(), boom), first);
  EXPECT_THAT(journal.lines(), ElementsAre("do a", "undo a"));
  EXPECT_EQ(ledger.list().size(), 1);
}

TEST_P(Keys, AKeyBelongsToItsNameItsNamespaceAndItsKindOfScope) {
  const auto nothing = [] {};
  const std::set<std::string> scopes{once(app, nothing, {"turn"}).id, once(app, nothing, {"other"}).id,
                                     once(app, nothing, {"turn"}, {.name = "named"}).id,
                                     once(start({.name_space = "another"}), nothing, {"turn"}).id,
                                     join(app, nothing).id};
  EXPECT_EQ(scopes.size(), 5);
}

TEST_P(Keys, ItRunsAnewOnceTheFirstIsWhollyUndone) {
  const Step a = app.step("a");
  EXPECT_ANY_THROW(once(app, [&] { a(), boom(); }));
  ledger.run_once({"k"}, [&](Boundary& boundary) { a(), boundary.rollback(); });
  const ScopeRef kept = once(app, [&] { a(); });
  EXPECT_EQ(once(app, boom), kept);
  EXPECT_THAT(journal.lines(), ElementsAre("do a", "undo a", "do a", "undo a", "do a"));
}

TEST_P(Keys, ARepeatIsBusyWhileTheFirstRuns) {
  Process& other = start();
  once(app, [&] {
    EXPECT_EQ(refusal(other), "EFFECT_KEY_BUSY");
    std::thread{[&] { EXPECT_EQ(refusal(app), "EFFECT_KEY_BUSY"); }}.join();
  });
}

TEST_P(Keys, OfTwoThatRaceOnlyOneRuns) {
  Process& rival = start();
  ScopeRef rivals;
  app.store->before_binding = [&] { rivals = once(rival, [] {}); };
  const ScopeRef ours = once(app, boom);
  EXPECT_EQ(ours, rivals);
  EXPECT_THAT(app.attention(), IsEmpty());
}

TEST_P(Keys, ARepeatIsRefusedUntilWhatADeadProcessLeftIsUndone) {
  Process& doomed = start();
  const Step a = doomed.step("a");
  EXPECT_ANY_THROW(once(doomed, [&] { a(), a(), doomed.die(); }));
  EXPECT_EQ(refusal(app), "EFFECT_KEY_UNSETTLED");
  app.step("a", {}, {}, {.on_execute = {.idempotent = "keyed"}});
  EXPECT_THAT(ledger.drain(), IsEmpty());
  EXPECT_NO_THROW(once(app, [] {}));
}

TEST_P(Keys, ARepeatIsRefusedWhileAChangeMayStandAlthoughItIsDismissed) {
  const Step a = app.step("a", {}, only(1, boom));
  const ScopeRef first = rollback_error_of([&] { once(app, [&] { a(), boom(); }); }).result().value().scope;
  EXPECT_EQ(refusal(app), "EFFECT_KEY_UNSETTLED");
  EXPECT_TRUE(ledger.dismiss(first, "by hand"));
  EXPECT_EQ(refusal(app), "EFFECT_KEY_UNSETTLED");
  ledger.rollback(first);
  EXPECT_NE(once(app, [] {}), first);
}

TEST_P(Keys, InputsAreComparedAsValues) {
  const ScopeRef first = once(app, [] {}, {"k", Map{{"n", 1}, {"list", List{"x", Map{}}}}});
  EXPECT_EQ(once(app, boom, {"k", Map{{"list", List{"x", Map{}}}, {"n", 1.0}}}), first);
  for (const Value& other :
       List{Map{{"n", 2}, {"list", List{"x", Map{}}}}, Map{{"n", "1"}, {"list", List{"x", Map{}}}},
            Map{{"n", 1}, {"list", List{"x", List{}}}}, nullptr})
    EXPECT_EQ(refusal(app, {"k", other}), "EFFECT_KEY_MISMATCH") << other;
}

TEST_P(Keys, AKeyOutlastsTheRetentionAndEndsWithItsLifetime) {
  const ScopeRef first = once(app, [] {}, {.key = "k", .lifetime = std::chrono::hours{1}});
  Process& later = start({.retention = Millis{1}, .background = false});
  later.core.lease().owner();
  later.environment->skew = Millis{1000};
  Worker{later.core}.prune();
  EXPECT_EQ(once(app, boom), first);

  const ScopeKey brief{.key = "brief", .lifetime = Millis{1}};
  const ScopeRef forgotten = once(app, [] {}, brief);
  eventually([&] { return once(app, [] {}, brief) != forgotten; });
}

TEST_P(Keys, WhatCannotWorkIsRefused) {
  EXPECT_EQ(refusal(app, {""}), "EFFECT_INVALID");
  EXPECT_EQ(refusal(app, {.key = "k", .lifetime = {}}), "EFFECT_INVALID");
  in_scope([&] { EXPECT_EQ(refusal(app), "EFFECT_INVALID"); });

  struct Handle : Object {
    std::string_view type_name() const override { return "handle"; }
  };
  const Step a = app.step("a");
  const auto body = [&](Boundary&) { return a(), Value::object(std::make_shared<Handle>()); };
  EXPECT_EQ(error_of([&] { ledger.run_once({"k"}, body); }).code(), "EFFECT_RECOVERY_NOT_DURABLE");
  EXPECT_THAT(journal.undone(), ElementsAre("a"));
}

TEST_P(Keys, LaterCallsAndOtherProcessesJoinAPassiveScope) {
  Process& other = start();
  const Step a = app.step("a");
  const Step b = other.step("b");
  app.step("b");
  std::set<std::string> receipts;
  const ScopeRef turn = join(app, [&] { receipts.insert(a.run().receipt.id); });
  EXPECT_EQ(join(other, [&] { receipts.insert(b.run().receipt.id); }), turn);
  EXPECT_ANY_THROW(join(app, [&] { receipts.insert(a.run().receipt.id), boom(); }));
  EXPECT_EQ(receipts.size(), 3);
  EXPECT_EQ(ledger.list().at(0).status, "closed");

  EXPECT_EQ(ledger.rollback(turn).status, RollbackStatus::Completed);
  EXPECT_THAT(journal.undone(), ElementsAre("a", "b", "a"));
  join(app, [&] { EXPECT_EQ(error_of([&] { a(); }).code(), "EFFECT_SCOPE_TERMINAL"); });
}

TEST_P(Keys, APassiveScopeStaysOpenUntilTheLastOfItsCallersLeaves) {
  const Step a = app.step("a");
  const ScopeRef turn = join(app, [&] {
    std::thread{[&] { join(app, [&] { a(); }); }}.join();
    a();
  });
  EXPECT_EQ(ledger.rollback(turn).units.size(), 2);
}

TEST_P(Keys, ACallThatLeavesDoesNotWaitForWorkThatWaitsForIt) {
  const auto join_from_outside = [&] { std::thread{[&] { join(app, [] {}); }}.join(); };
  const Step a = app.step("a", join_from_outside, [&] { join(app, [] {}); });
  EXPECT_EQ(ledger.rollback(join(app, [&] { a(); })).status, RollbackStatus::Completed);
}

TEST_P(Keys, TheLastCallWaitsForTheRollbackThatItBegan) {
  io::Event undo_began;
  std::atomic<bool> is_undone = false;
  const Step a = app.step("a", {}, [&] { undo_began.set(), io::sleep_for(Millis{50}), is_undone = true; });
  io::Task unawaited;
  ledger.join_scope({"turn"}, [&](Boundary& boundary) {
    a();
    unawaited = io::spawn([this, ref = boundary.ref()] { ledger.rollback(ref); });
    undo_began.wait();
  });
  EXPECT_TRUE(is_undone);
}

TEST_P(Keys, AJoinMayLengthenTheLifetimeButNotChangeTheOrder) {
  const auto ref = [](Boundary& boundary) { return boundary.ref(); };
  const ScopeKey brief{.key = "turn", .lifetime = Millis{1}};
  ledger.join_scope(brief, [&](Boundary&) { std::thread{[&] { join(app, [] {}); }}.join(); });
  io::sleep_for(Millis{100});
  EXPECT_EQ(ledger.join_scope(brief, ref), ledger.list().back().ref);

  const auto nothing = [](const Position&) { return Value{}; };
  const NewScope strict{.kind = ScopeKind::Passive, .strict_order = true, .key = &brief};
  EXPECT_THAT(error_of([&] { run_boundary(app.core, strict, nothing); }).message(), HasSubstr("`order`"));
}

TEST_P(Keys, ADrainInsideAJoinedScopeUndoesTheBoundaryThatAKilledCallLeftThere) {
  Process& doomed = start();
  const Step a = doomed.step("a");
  EXPECT_ANY_THROW(join(doomed, [&] { die_after(doomed, [&] { a(); }); }));
  app.step("a", {}, {}, {.on_execute = {.idempotent = "keyed"}});
  const Step b = app.step("b");
  join(app, [&] { b(), ledger.drain(); });
  EXPECT_THAT(journal.undone(), ElementsAre("a"));
}

TEST_P(Keys, JoiningResumesAScopeWhoseProcessWasLostAndKeepsItsDoubtListed) {
  Process& doomed = start();
  const Step a = doomed.step("a");
  const Step fatal = doomed.step("fatal", [&] { doomed.die(); });
  EXPECT_ANY_THROW(join(doomed, [&] { a(), fatal(); }));
  const Step b = app.step("b");
  join(app, [&] { b(); });
  EXPECT_THAT(ledger.list({.attention = true}).at(0).attention, ElementsAre("unknown_outcome"));
}

}  // namespace
}  // namespace ebb::ledger::tests

// Doing what is due at once, and what an operator leaves to whoever does.
#include "tests/ledger/fixture.hpp"

namespace ebb::ledger::tests {
namespace {

class Drains : public LedgerTest {
 protected:
  static StepOptions keyed() { return {.on_execute = {.idempotent = "keyed"}}; }

  void leave_killed_boundaries(int count) {
    for (int left = 0; left < count; ++left) {
      Process& doomed = start();
      const Step a = doomed.step("a");
      die_after(doomed, [&] { a(); });
    }
  }
};
EBB_ON_EVERY_STORE(Drains);

TEST_P(Drains, ItReturnsOnlyOnceAKilledProcesssChangesAreUndone) {
  leave_killed_boundaries(3);
  app.step("a", {}, {}, keyed());
  EXPECT_THAT(ledger.drain(2), IsEmpty());
  EXPECT_THAT(journal.undone(), ElementsAre("a", "a", "a"));
}

TEST_P(Drains, ItWaitsForTheUndoThatAWorkerHasInHand) {
  leave_killed_boundaries(1);
  io::Event began;
  std::atomic<bool> has_ended = false;
  const auto slow_undo = [&] {
    began.set();
    io::sleep_for(Millis{100});
    has_ended = true;
  };
  app.step("a", {}, slow_undo, keyed());
  const LedgerWorker worker = ledger.start_worker();
  began.wait();
  ledger.drain();
  EXPECT_TRUE(has_ended);
  EXPECT_THAT(journal.undone(), ElementsAre("a"));
}

TEST_P(Drains, ItTriesAFailingUndoOnceAndReturnsWhatIsStillListed) {
  const Step a = app.step("a", {}, boom);
  const auto fail = [&](Boundary&) { a(), boom(); };
  EXPECT_THROW(ledger.rollback_on_error(fail, {.name = "checkout"}), RollbackError);
  EXPECT_EQ(start().ledger.drain().size(), 1) << "a process without the handler leaves it";
  EXPECT_THAT(start({.name_space = "another"}).ledger.drain(), IsEmpty());

  const ListedScope listed = ledger.drain().at(0);
  EXPECT_THAT(journal.undone(), ElementsAre("a", "a"));
  EXPECT_EQ(listed.name, "checkout");
  EXPECT_THAT(listed.attention, ElementsAre("unfinished_rollback"));
  EXPECT_THAT(listed.reason, HasSubstr("a is not undone"));

  EXPECT_EQ(error_of([&] { ledger.dismiss(listed.ref, " "); }).code(), "EFFECT_INVALID");
  EXPECT_TRUE(ledger.dismiss(listed.ref, "put right by hand"));
  EXPECT_THAT(ledger.drain(), IsEmpty());
  EXPECT_FALSE(ledger.dismiss(listed.ref, "again"));
}

TEST_P(Drains, ItWaitsOutAFirstBackoffBesideWorkThatHasNone) {
  const Step a = app.step("a", {}, only(1, boom));
  const Step b = app.step("b", {}, doubt);
  ledger.rollback(in_scope([&] { a(), b(); }));
  EXPECT_THAT(ledger.drain().at(0).attention, ElementsAre("unknown_outcome"));
  EXPECT_THAT(journal.undone(), ElementsAre("b", "a", "a"));
}

TEST_P(Drains, ThePaceOfRetriesDoesNotCutItShort) {
  constexpr int kScopes = 40;
  const Step a = app.step("a", {}, only(kScopes, boom));
  for (int count = 0; count < kScopes; ++count) ledger.rollback(in_scope([&] { a(); }));
  EXPECT_THAT(ledger.drain(16), IsEmpty());
}

TEST_P(Drains, WritesToOneResourceAreUndoneInTurnWithinAndAcrossScopes) {
  StepOptions writes = keyed();
  writes.resources = [](const Value&) { return std::vector<EffectResource>{{"file", "f"}}; };
  writes.capture = [](const Value&, const ReceiptRef&) { return Nothing{}; };
  Process& doomed = start();
  const Step old = doomed.step("old", {}, {}, writes);
  die_after(doomed, [&] { old(); });
  app.step("old", {}, {}, writes);
  const std::array steps{app.step("1", only(1, doubt), {}, writes), app.step("2", only(1, doubt), {}, writes),
                         app.step("3", only(1, doubt), {}, writes)};
  const auto leave_in_doubt = [&] {
    for (const Step& step : steps) unknown_receipt_of(step);
  };
  ledger.rollback(in_scope(leave_in_doubt));
  EXPECT_THAT(ledger.drain(), IsEmpty());
  EXPECT_THAT(journal.undone(), ElementsAre("3", "2", "1", "old"));
}

TEST_P(Drains, AHandlerCannotDrain) {
  const Step a = app.step("a", [&] { ledger.drain(); });
  EXPECT_EQ(error_of([&] { a(); }).code(), "EFFECT_INVALID");
}

TEST_P(Drains, AnOperatorWithoutHandlersLeavesARollbackToAProcessThatHasThem) {
  const Step a = app.step("a");
  const Step b = app.step("b");
  const ScopeRef scope = in_scope([&] { a(), ledger.rollback_on_error([&](Boundary&) { b(); }); });
  const Operator& person = start().person;
  EXPECT_FALSE(person.request_rollback(scope.id, "cancelled"));
  EXPECT_THAT(ledger.list({.attention = true}).at(0).attention, ElementsAre("unfinished_rollback"));
  EXPECT_THAT(journal.undone(), IsEmpty());

  EXPECT_THAT(ledger.drain(), IsEmpty());
  EXPECT_THAT(journal.undone(), ElementsAre("b", "a"));
  EXPECT_EQ(person.request_rollback(scope.id, "again").value().status, RollbackStatus::Completed);
}

TEST_P(Drains, SoIsARollbackThatMustFirstSettleADoubt) {
  const Step a = app.step("a", only(1, doubt), {}, keyed());
  EXPECT_FALSE(start().person.request_rollback(in_scope([&] { unknown_receipt_of(a); }).id, "cancelled"));
  EXPECT_THAT(ledger.drain(), IsEmpty());
  EXPECT_THAT(journal.undone(), ElementsAre("a"));
}

TEST_P(Drains, WhatNoWorkerWouldUndoIsAnsweredAtOnce) {
  const Step mail = app.irreversible("mail");
  const Operator& person = start().person;
  EXPECT_EQ(person.request_rollback(in_scope([&] { mail(); }).id, "why not").value().status,
            RollbackStatus::NotPossible);

  const Step write =
      app.step("write", {}, {},
               {.resources = [](const Value&) { return std::vector<EffectResource>{{"file", "f"}}; },
                .capture = [](const Value&, const ReceiptRef&) { return Nothing{}; }});
  ReceiptRef overwritten;
  const ScopeRef scope = in_scope([&] { overwritten = write.run().receipt, write(), write(); });
  for (const Value& step : person.plan(scope.id, Conflict::Fail, Handlers::Elsewhere))
    EXPECT_EQ(step["status"], "runnable");
  EXPECT_EQ(person.request_recovery(overwritten.id, "goodwill").value().status, UnitStatus::Conflict);
  EXPECT_FALSE(person.request_recovery(overwritten.id, "goodwill", Conflict::Force));
  ledger.drain();
  EXPECT_THAT(journal.undone(), ElementsAre("write"));
}

TEST_P(Drains, TheUndoOfOneReceiptIsLeftToThemToo) {
  const Step a = app.step("a");
  const Step b = app.step("b");
  ReceiptRef receipt;
  in_scope([&] { receipt = a.run().receipt, b(); });
  const Operator& person = start().person;
  EXPECT_FALSE(person.request_recovery(receipt.id, "goodwill"));
  EXPECT_THAT(ledger.drain(), IsEmpty());
  EXPECT_THAT(journal.undone(), ElementsAre("a"));
  EXPECT_EQ(person.request_recovery(receipt.id, "again").value().status, UnitStatus::AlreadyRecovered);
}

}  // namespace
}  // namespace ebb::ledger::tests

// What a person sees of a ledger, and how they repair it.
#include "tests/ledger/fixture.hpp"

namespace ebb::ledger::tests {
namespace {

using Operating = LedgerTest;
EBB_ON_EVERY_STORE(Operating);

std::vector<std::string> column(const Value& rows, std::string_view name) {
  std::vector<std::string> cells;
  for (const Value& row : rows.as_list()) cells.push_back(to_text(row[name]));
  return cells;
}

TEST_P(Operating, Row16_ShowNamesTheCommandThatSettlesAStuckScope) {
  const RollbackError error = rollback_error_of([&] {
    ledger.rollback_on_error([&](Boundary&) {
      app.step("a")();
      app.step("b", doubt)();
    });
  });
  const std::string id = error.result()->scope.id;
  const Value shown = app.person.show(id);
  EXPECT_THAT(
      column(shown["timeline"], "event"),
      ElementsAre("opened", "execute_started", "execute_succeeded", "execute_started", "execute_unknown",
                  "rollback_started", "recover_started", "recover_succeeded", "rollback_ended"));
  const Value advice = shown["advice"].as_list()[0];
  EXPECT_THAT(to_text(advice["commands"].as_list()[0]),
              HasSubstr("ebb effects reconcile " + id + "-r2-a0.1 --outcome succeeded"));

  app.person.reconcile(to_text(advice["attempt"]), {Outcome::Succeeded, 1, "seen in the dashboard"});
  app.work_until_calm();
  EXPECT_THAT(journal.undone(), ElementsAre("a", "b"));
}

TEST_P(Operating, ThePlanIsWhatARollbackThenDoes) {
  const ScopeRef ref = in_scope([&] {
    app.irreversible("mail")();
    in_scope([&] { app.step("a")(); });
    error_of([&] { app.step("failed", boom)(); });
  });
  EXPECT_THAT(column(app.person.plan(ref.id), "status"), ElementsAre("nested", "runnable", "irreversible"));
  EXPECT_THAT(column(start().person.plan(ref.id), "status"),
              ElementsAre("nested", "handler_unavailable", "irreversible"));
  EXPECT_THAT(journal.undone(), IsEmpty());
  EXPECT_THAT(statuses(app.person.rollback(ref.id, "revoked")), ElementsAre("recovered", "irreversible"));
}

TEST_P(Operating, ADismissedScopeLeavesTheListAndTheWorker) {
  const ScopeRef ref = in_scope([&] { app.step("a", {}, boom)(); });
  ledger.rollback(ref);
  EXPECT_EQ(error_of([&] { app.person.dismiss(ref.id, " "); }).code(), "EFFECT_INVALID");
  app.person.dismiss(ref.id, "refunded by hand");

  const Value shown = app.person.show(ref.id);
  EXPECT_THAT(app.attention(), IsEmpty());
  EXPECT_TRUE(shown["root"]["dueAt"].is_null());
  EXPECT_THAT(column(shown["scopes"].as_list()[0]["audit"], "reason"), ElementsAre("", "refunded by hand"));
}

TEST_P(Operating, AnUndoThatFailsForEverKeepsItsLogShort) {
  const ReceiptRef receipt =
      app.step("a", {}, only(60, [] { throw Error{"BOOM", std::string(5000, 'x')}; })).run(7).receipt;
  for (int repeat = 0; repeat < 60; ++repeat) ledger.recover(receipt);
  const std::optional<StoredTree> stored = app.store->load(ledger.receipt(receipt).scope.id);
  std::size_t bytes = 0;
  for (const Entry& entry : stored->entries) bytes += entry.records.size();
  EXPECT_LT(bytes, 8 * 1024);
  const Value shown = app.person.show(receipt.id, true)["receipts"].as_list()[0];
  EXPECT_EQ(shown["attempts"].as_list().size(), 17);
  EXPECT_EQ(column(shown["attempts"], "id").back(), receipt.id + "-a60");
  EXPECT_EQ(shown["payloads"]["input"], Value{7});
  EXPECT_EQ(ledger.recover(receipt).status, UnitStatus::Recovered);
}

}  // namespace
}  // namespace ebb::ledger::tests

// Nothing waits for itself, and no chore holds up another.
#include "tests/ledger/fixture.hpp"

namespace ebb::ledger::tests {
namespace {

using Waiting = LedgerTest;
EBB_ON_EVERY_STORE(Waiting);

TEST_P(Waiting, AnUndoCannotUndoOrReconcileWhatItIsPartOf) {
  ScopeRef outer;
  ScopeRef inner;
  ReceiptRef receipt;
  const Step through_another = app.step("other", [&] { ledger.rollback(outer); });
  const Step a = app.step("a", {}, [&] {
    for (const Action& request : std::vector<Action>{
             [&] { ledger.rollback(inner); }, [&] { ledger.rollback(outer); }, [&] { through_another(); },
             [&] { ledger.recover(receipt); }, [&] { ledger.reconcile(receipt, {Outcome::Failed}); }}) {
      const Error error = error_of(request);
      EXPECT_EQ(error.code(), "EFFECT_SCOPE_TERMINAL");
      EXPECT_THAT(error.message(), HasSubstr("undo"));
    }
  });
  outer = in_scope([&] { inner = in_scope([&] { receipt = a.run().receipt; }); });
  EXPECT_EQ(ledger.rollback(outer).status, RollbackStatus::Completed);
  EXPECT_THAT(journal.undone(), ElementsAre("a"));
}

TEST_P(Waiting, AnUndoMayRollBackAnotherScope) {
  const ScopeRef other = in_scope([&] { app.step("b")(); });
  ledger.recover(app.step("a", {}, [&] { ledger.rollback(other); }).run().receipt);
  EXPECT_THAT(journal.undone(), ElementsAre("a", "b"));
}

TEST_P(Waiting, ALoneActionCannotRollBackItsOwnScope) {
  const auto alone = ledger.effect<Nothing, void>(
      "alone", [&](Nothing, const Execution& execution) { ledger.rollback(execution.scope); });
  EXPECT_EQ(error_of([&] { alone(); }).code(), "EFFECT_SCOPE_TERMINAL");
}

TEST_P(Waiting, ASendIsCancelledWhenItsLeaseIsLost) {
  for (const bool is_fenced : {true, false}) {
    Process& process = start();
    const Step queued = process.step("queued", [&] {
      process.store->down = !is_fenced;
      process.lose_lease();
      io::sleep_for(std::chrono::minutes{1}, InvokeContext::current().cancellation());
      ADD_FAILURE() << "it would have been sent";
    });
    EXPECT_THAT(error_of([&] { queued(); }).message(), HasSubstr("lost"));
  }
}

TEST_P(Waiting, TheLeaseIsRenewedWhileAHandOverHangs) {
  Process& process = start({.lease = Millis{2000}});
  // The hand-over may be tried again until the process has stopped.
  const auto handing_over = std::make_shared<io::Event>();
  const auto may_go_on = std::make_shared<io::Event>();
  process.store->before_giving_up = [=] {
    handing_over->set();
    may_go_on->wait();
  };
  error_of([&] { process.step("a", [&] { process.store->down = true; })(); });
  process.store->down = false;
  handing_over->wait();
  const std::optional<Millis> before = process.core.lease().renewed();
  eventually([&] { return process.core.lease().renewed() > before; });
  may_go_on->set();
  eventually([&] { return process.attention().size() == 1; });
}

TEST_P(Waiting, TheWorkerOutlastsAnExceptionOfAnyClass) {
  die_after(app, [&] { app.step("a")(); });
  Process& next = start();
  next.step("a");
  next.store->before_claiming = only(1, [] { throw std::bad_alloc{}; });
  const LedgerWorker worker = next.ledger.start_worker();
  eventually([&] { return next.attention().empty(); });
  EXPECT_THAT(journal.undone(), ElementsAre("a"));
}

}  // namespace
}  // namespace ebb::ledger::tests

// A long run's tree is kept between wakes, and must then be what a fresh reading would make it.
#include <random>

#include "ledger/tree/attention.hpp"
#include "tests/ledger/runs.hpp"

namespace ebb::ledger::tests {
namespace {

/// Its receipts must be undone in order.
Step captured_step(Process& process) {
  return process.ledger.effect<Value, Value, Value>(
      "captured", [](const Value&, const Execution&) { return Value{2}; },
      {.resources = [](const Value&) { return std::vector<EffectResource>{{"row", "1"}}; },
       .capture = [](const Value&, const ReceiptRef&) { return Value{1}; },
       .recover = [](const Recovery<Value, Value, Value>&) {}});
}

class LongRuns : public LedgerTest {
 protected:
  void turn(Process& process, const Step& change) {
    execute_run(process, [&] { at(std::to_string(++turns), change); });
  }
  void grow() {
    execute_run(app, [&] {
      while (turns < 40) at(std::to_string(++turns), a);
    });
  }

  const Step a = app.step("a");
  int turns = 0;
};
EBB_ON_EVERY_STORE(LongRuns);

TEST_P(LongRuns, AWakeReadsOnlyWhatWasWrittenSinceTheLast) {
  grow();
  Process& other = start();
  const Step elsewhere = other.step("a");
  turn(other, elsewhere);
  app.store->entries_read = 0;
  turn(app, a);
  EXPECT_LE(app.store->entries_read, 4);

  execute_run(app, [&] { EXPECT_EQ(at("41", a), "a done"); }, true);
  EXPECT_EQ(journal.lines().size(), 42);
  ledger.rollback(DurableRun::ref(app.core, kOrder));
  EXPECT_EQ(journal.undone().size(), 42);
}

TEST_P(LongRuns, AWakeSeesWhatAnOperatorHasDoneMeanwhile) {
  grow();
  Process& person = start();
  person.step("a");
  person.person.rollback(tree_of(app), "stop it");
  EXPECT_EQ(error_of([&] { turn(app, a); }).code(), "EFFECT_SCOPE_TERMINAL");
  EXPECT_EQ(journal.undone().size(), 40);
  EXPECT_THAT(app.attention(), IsEmpty());
}

TEST_P(LongRuns, APositionFromAnEarlierWakeStaysShut) {
  grow();
  InvokeContext earlier = InvokeContext::root();
  execute_run(app, [&] { earlier = InvokeContext::current(); });
  execute_run(app, [&] {
    const ContextScope stale{earlier};
    EXPECT_EQ(error_of([&] { a(); }).code(), "EFFECT_SCOPE_TERMINAL");
  });
}

TEST_P(LongRuns, AKeptTreeSummarisesAsAFreshOneAfterRandomTurnsOnTwoProcesses) {
  grow();
  struct Replica {
    Process& process;
    std::vector<Step> steps;
  };
  std::vector<Replica> replicas;
  for (Process* process : {&app, &start()}) {
    replicas.push_back(
        {*process,
         {process->step("made"), process->step("failed", boom), process->step("unknown", doubt),
          process->step("stuck", {}, boom), captured_step(*process)}});
  }
  std::mt19937 random{13};
  for (int number = 0; number < 60; ++number) {
    const Replica& replica = replicas[random() % 2];
    const Action body = [&] {
      at("change", replica.steps[random() % replica.steps.size()]);
      if (random() % 2 == 0) boom();
    };
    const ScopeKind kind = random() % 2 == 0 ? ScopeKind::Required : ScopeKind::Passive;
    execute_run(replica.process, [&] {
      error_of([&] {
        scope_at(replica.process, "turn" + std::to_string(number), kind, body);
        park();
      });
    });
    const StoredTree stored = app.store->load(tree_of(app)).value();
    Tree fresh{stored.head.id};
    fresh.read(stored);
    const Summary expected = summary_of(fresh, {});
    EXPECT_EQ(stored.head.summary.reason, expected.reason) << number;
    EXPECT_EQ(stored.head.summary.needs, expected.needs) << number;
    EXPECT_EQ(stored.head.summary.attention, expected.attention) << number;
  }
  EXPECT_EQ(receipts_of(app).size(), 100);
}

}  // namespace
}  // namespace ebb::ledger::tests

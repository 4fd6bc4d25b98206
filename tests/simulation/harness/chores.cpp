#include "tests/simulation/harness/chores.hpp"

#include "ledger/worker/worker.hpp"

namespace ebb::simulation {

ledger::Options simulated_options(std::shared_ptr<ledger::Environment> environment,
                                  CancellationToken shutdown) {
  static const Logger quiet = Logger{}.with_level(LogLevel::Fatal);
  return {.lease = kLease,
          .background = false,
          .shutdown = std::move(shutdown),
          .environment = std::move(environment),
          .log = quiet};
}

bool despite_outages(const std::function<void()>& work) {
  try {
    work();
    return true;
  } catch (const Error& error) {
    if (error.code() != ledger::kStoreUnavailable && error.code() != kJournalUnavailable) throw;
    return false;
  }
}

void repeat(Stage& stage, Machine& machine, Millis longest_pause, std::function<void()> chore) {
  stage.spawn([&stage, &machine, longest_pause, chore = std::move(chore)] {
    while (!machine.is_dead()) {
      despite_outages(chore);
      machine.sleep(stage.up_to(longest_pause));
    }
  });
}

void start_ledger_chores(Stage& stage, Machine& machine, ledger::Core& core) {
  repeat(stage, machine, kLease / 2, [&core] {
    core.renew_lease();
    core.hand_over_lost_trees();
  });
  repeat(stage, machine, kLease / 2, [&core] { core.flush_settlements(); });
  repeat(stage, machine, kLease / 2, [&core] { core.lease().end_term_if_overdue(); });
  stage.spawn([&stage, &machine, &core] {
    ledger::Worker worker{core, {.concurrency = 1U + stage.below(4), .slow = 2UL * stage.below(2)}};
    worker.start();
    machine.wait_for_death();
  });
}

}  // namespace ebb::simulation

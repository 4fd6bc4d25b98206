#include "tests/simulation/process.hpp"

#include "ledger/worker/worker.hpp"
#include "tests/simulation/faulty_store.hpp"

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

Process::Process(Stage& stage, const Weather& weather, World& world, ledger::Store& store, std::string name)
    : stage_{stage},
      machine_{std::make_shared<Machine>(stage, weather, std::move(name))},
      core_{faulty_store(stage, *machine_, world, store), simulated_options(machine_, shutdown_.token())},
      driver_{stage, *machine_, world, store} {
  for (const Partner& partner : kPartners) {
    actions_[partner.effect_id] = driver_.define(partner);
    if (stage.fault(weather.missing_handler)) {
      lacks_a_handler_ = true;
    } else {
      core_.definitions().add(action(partner));
    }
  }
  repeat(kLease / 2, [this] {
    core_.renew_lease();
    core_.hand_over_lost_trees();
  });
  repeat(kLease / 2, [this] { core_.flush_settlements(); });
  repeat(kLease / 2, [this] { core_.lease().end_term_if_overdue(); });
  stage.spawn([this] {
    ledger::Worker worker{core_, {.concurrency = 1U + stage_.below(4), .slow = 2UL * stage_.below(2)}};
    worker.start();
    machine_->wait_for_death();
  });
}

void Process::shut_down() {
  stage_.note("shutdown", "{}", machine_->name());
  shutdown_.cancel();
  stage_.after(stage_.up_to(kLease), [this] { machine_->kill(); });
}

void Process::repeat(Millis longest_pause, std::function<void()> chore) {
  stage_.spawn([this, longest_pause, chore = std::move(chore)] {
    while (!machine_->is_dead()) {
      try {
        chore();
      } catch (const Error& error) {
        if (error.code() != ledger::kStoreUnavailable) throw;
      }
      machine_->sleep(stage_.up_to(longest_pause));
    }
  });
}

}  // namespace ebb::simulation

#include "tests/simulation/process.hpp"

#include "tests/simulation/harness/chores.hpp"

namespace ebb::simulation {

Process::Process(Stage& stage, const Weather& weather, World& world, SharedStore& store, std::string name)
    : stage_{stage},
      machine_{std::make_shared<Machine>(stage, weather, std::move(name))},
      core_{faulty_store(stage, *machine_, store), simulated_options(machine_, shutdown_.token())},
      driver_{stage, *machine_, world, *store.direct} {
  for (const Partner& partner : kPartners) {
    actions_[partner.effect_id] = driver_.define(partner);
    if (stage.fault(weather.missing_handler)) {
      lacks_a_handler_ = true;
    } else {
      core_.definitions().add(action(partner));
    }
  }
  start_ledger_chores(stage, *machine_, core_);
}

void Process::shut_down() {
  stage_.note("shutdown", "{}", machine_->name());
  shutdown_.cancel();
  stage_.after(stage_.up_to(kLease), [this] { machine_->kill(); });
}

}  // namespace ebb::simulation

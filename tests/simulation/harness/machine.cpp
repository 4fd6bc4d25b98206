#include "tests/simulation/harness/machine.hpp"

#include "ebb/error.hpp"
#include "ledger/stores/store.hpp"

namespace ebb::simulation {

Machine::Machine(Stage& stage, const Weather& weather, std::string name)
    : stage_{stage},
      weather_{weather},
      name_{std::move(name)},
      clock_error_{stage.up_to(std::chrono::hours{2}) - std::chrono::hours{1}},
      uptime_offset_{stage.up_to(std::chrono::hours{1})} {}

void Machine::sleep(Millis length) {
  if (is_dead()) {
    uptime_offset_ += kLease;
    return;
  }
  stage_.sleep(length);
  sit_out_freeze();
}

void Machine::wait(io::Event& event, Millis longest) {
  const auto is_waiting = std::make_shared<bool>(true);
  stage_.after(longest, [&event, is_waiting] {
    if (*is_waiting) event.set();
  });
  event.wait();
  *is_waiting = false;
  sit_out_freeze();
}

void Machine::sit_out_freeze() {
  while (stage_.uptime() < frozen_until_) stage_.sleep(frozen_until_ - stage_.uptime());
}

void Machine::survive() {
  if (!is_dead() && stage_.fault(weather_.crash)) {
    stage_.note("crash", "{}", name_);
    kill();
  }
  if (!is_dead() && stage_.fault(weather_.freeze)) freeze();
  throw_if_dead();
}

void Machine::throw_if_dead() const {
  if (is_dead()) throw Error{ledger::kStoreUnavailable, "the process is dead"};
}

void Machine::note_fenced(const std::string& owner, std::string_view store) {
  stage_.note(fmt::format("fenced by the {}", store), "{} as {}", name_, owner);
  fenced_owners.insert(owner);
}

void Machine::freeze() {
  frozen_until_ = std::max(frozen_until_, stage_.uptime() + stage_.up_to(kLongestFreeze));
  stage_.note("freeze", "{} until {} ms", name_, frozen_until_.count());
  sleep({});
}

}  // namespace ebb::simulation

#include "tests/simulation/harness/link.hpp"

#include "ebb/error.hpp"

namespace ebb::simulation {
namespace {

constexpr Millis kStoreLatency{3};

}  // namespace

void Link::arrive() {
  machine_.sleep(stage_.up_to(kStoreLatency));
  if (const int rate = machine_.weather().store_stall; rate > 0 && stage_.fault(rate)) {
    note("stall");
    machine_.sleep(stage_.up_to(2 * kLease));
  }
  machine_.survive();
  if (is_faulty() && stage_.chance(20)) {
    cut_off_until_ = stage_.uptime() + stage_.up_to(2 * kLease);
    note("outage");
  }
  if (stage_.uptime() < std::max(cut_off_until_, server_.down_until) || is_faulty())
    throw Error{std::string{server_.error_code}, fmt::format("the {} is down", server_.role)};
  if (is_faulty()) lose_answer("call lost");
}

void Link::may_hold_up(const std::function<std::function<void()>()>& copy_of_write) {
  if (!is_faulty()) return;
  stage_.after(stage_.up_to(2 * kLease), copy_of_write());
  lose_answer("write held up");
}

void Link::depart() {
  if (stage_.chance(30)) machine_.sleep(stage_.up_to(kStoreLatency));
  machine_.survive();
  if (is_faulty()) lose_answer("answer lost");
}

void Link::note(std::string_view event) {
  stage_.note(fmt::format("{} {}", server_.role, event), "{}", machine_.name());
}

void Link::lose_answer(std::string_view how) {
  note(how);
  throw Error{std::string{server_.error_code},
              fmt::format("the {} did not answer", server_.role),
              {.in_doubt = true}};
}

}  // namespace ebb::simulation

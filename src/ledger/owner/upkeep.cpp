#include "ledger/owner/upkeep.hpp"

#include <algorithm>

#include "ledger/owner/core.hpp"

namespace ebb::ledger {
namespace {

constexpr Millis kLongestTick{100};
/// A settlement waits between one and two of these for a write to ride.
constexpr Millis kRide{4};

}  // namespace

Upkeep::Upkeep(Core& core) : core_{core}, tick_{std::min(core.options().lease / 8, kLongestTick)} {
  for (const auto chore : {&Upkeep::renew_lease, &Upkeep::watch_lease, &Upkeep::flush, &Upkeep::hand_over})
    threads_.emplace_back(chore, this);
}

void Upkeep::stop() {
  stopping_.set();
  unsaved_.release();
  lost_.set();
  for (std::thread& thread : std::exchange(threads_, {})) thread.join();
}

void Upkeep::renew_lease() {
  bool failing = false;
  while (!stopping_.wait_until(io::after(tick_))) {
    try {
      core_.renew_lease();
      if (std::exchange(failing, false)) core_.log().info("the ledger's lease is renewed again");
    } catch (...) {
      if (!std::exchange(failing, true))
        core_.log().warn("the ledger's lease cannot be renewed", Error::from(std::current_exception()));
    }
  }
}

void Upkeep::watch_lease() {
  while (!stopping_.wait_until(io::after(tick_))) core_.lease().end_term_if_overdue();
}

void Upkeep::flush() {
  while (!stopping_.is_set()) {
    unsaved_.acquire();
    while (!stopping_.wait_until(io::after(kRide)) && core_.flush_settlements(kRide)) {
    }
  }
}

void Upkeep::hand_over() {
  while (!stopping_.is_set()) {
    lost_.wait();
    lost_.reset();
    while (!stopping_.wait_until(io::after(tick_)) && core_.hand_over_lost_trees()) {
    }
  }
}

}  // namespace ebb::ledger

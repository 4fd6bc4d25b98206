#include "ledger/owner/upkeep.hpp"

#include "ledger/owner/core.hpp"

namespace ebb::ledger {
namespace {

/// A settlement waits between one and two of these for a write to ride.
constexpr Millis kRide{4};

}  // namespace

Upkeep::Upkeep(Core& core) : core_{core}, renewer_{core.lease(), core.log()} {
  for (const auto chore : {&Upkeep::flush, &Upkeep::hand_over}) threads_.emplace_back(chore, this);
}

void Upkeep::stop() {
  stopping_.set();
  unsaved_.release();
  lost_.set();
  for (std::thread& thread : std::exchange(threads_, {})) thread.join();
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
    while (!stopping_.wait_until(io::after(renewer_.tick())) && core_.hand_over_lost_trees()) {
    }
  }
}

}  // namespace ebb::ledger

#include "ledger/owner/upkeep.hpp"

#include <algorithm>

#include "ledger/owner/core.hpp"

namespace ebb::ledger {
namespace {

constexpr Millis kLongestTick{100};
/// A settlement waits between one and two of these for a write to ride.
constexpr Millis kRide{4};

}  // namespace

Upkeep::Upkeep(Core& core) : core_{core}, keeper_{[this] { keep_lease(); }}, flusher_{[this] { flush(); }} {}

void Upkeep::stop() {
  stopping_.set();
  unsaved_.release();
  if (keeper_.joinable()) keeper_.join();
  if (flusher_.joinable()) flusher_.join();
}

void Upkeep::keep_lease() {
  const Millis tick = std::min(core_.options().lease / 8, kLongestTick);
  bool failing = false;
  while (!stopping_.wait_until(io::after(tick))) {
    try {
      core_.renew_lease();
      core_.wind_up();
      if (std::exchange(failing, false)) core_.log().info("the ledger's lease is renewed again");
    } catch (const Error& error) {
      if (!std::exchange(failing, true)) core_.log().warn("the ledger's lease cannot be renewed", error);
    }
  }
}

void Upkeep::flush() {
  while (!stopping_.is_set()) {
    unsaved_.acquire();
    while (!stopping_.wait_until(io::after(kRide)) && core_.flush_settlements(kRide)) {
    }
  }
}

}  // namespace ebb::ledger

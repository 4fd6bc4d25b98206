#include "ledger/owner/renewer.hpp"

#include <algorithm>
#include <utility>

#include "ebb/error.hpp"

namespace ebb::ledger {
namespace {

constexpr Millis kLongestTick{100};

}  // namespace

Renewer::Renewer(Lease& lease, Logger log)
    : lease_{lease},
      log_{std::move(log)},
      tick_{std::min(lease.length() / 8, kLongestTick)},
      renewing_{&Renewer::renew, this},
      watching_{&Renewer::watch, this} {}

Renewer::~Renewer() {
  stopping_.set();
  renewing_.join();
  watching_.join();
}

void Renewer::renew() {
  bool failing = false;
  while (!stopping_.wait_until(io::after(tick_))) {
    try {
      lease_.renew_if_due();
      if (std::exchange(failing, false)) log_.info("the ledger's lease is renewed again");
    } catch (...) {
      if (!std::exchange(failing, true))
        log_.warn("the ledger's lease cannot be renewed", Error::from(std::current_exception()));
    }
  }
}

void Renewer::watch() {
  while (!stopping_.wait_until(io::after(tick_))) lease_.end_term_if_overdue();
}

}  // namespace ebb::ledger

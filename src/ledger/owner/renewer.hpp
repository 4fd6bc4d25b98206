// The threads that keep a lease. They are threads, not fibers, so that a busy loop cannot cost it; and there
// are two, so that its term ends on time while a renewal hangs.
#pragma once

#include <thread>

#include "ebb/log.hpp"
#include "io/sync.hpp"
#include "ledger/owner/lease.hpp"

namespace ebb::ledger {

class Renewer {
 public:
  Renewer(Lease& lease, Logger log);
  ~Renewer();

  /// How often it looks at the lease.
  Millis tick() const { return tick_; }

 private:
  void renew();
  void watch();

  Lease& lease_;
  Logger log_;
  Millis tick_;
  io::Event stopping_;
  std::thread renewing_;
  std::thread watching_;
};

}  // namespace ebb::ledger

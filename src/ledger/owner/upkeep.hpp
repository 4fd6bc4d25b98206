// The two threads of a ledger. They are threads, not fibers, so that a busy loop cannot cost a lease.
#pragma once

#include <thread>

#include "io/sync.hpp"

namespace ebb::ledger {

class Core;

class Upkeep {
 public:
  explicit Upkeep(Core& core);
  ~Upkeep() { stop(); }

  void wake_flusher() { unsaved_.release(); }
  void stop();

 private:
  void keep_lease();
  void flush();

  Core& core_;
  io::Event stopping_;
  io::Semaphore unsaved_;
  std::thread keeper_;
  std::thread flusher_;
};

}  // namespace ebb::ledger

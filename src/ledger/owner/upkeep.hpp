// The threads of a ledger. Each chore has its own, so that a store that is slow to answer one holds up no
// other.
#pragma once

#include <thread>
#include <vector>

#include "io/sync.hpp"
#include "ledger/owner/renewer.hpp"

namespace ebb::ledger {

class Core;

class Upkeep {
 public:
  explicit Upkeep(Core& core);
  ~Upkeep() { stop(); }

  void wake_flusher() { unsaved_.release(); }
  void wake_hand_over() { lost_.set(); }
  void stop();

 private:
  void flush();
  void hand_over();

  Core& core_;
  Renewer renewer_;
  io::Event stopping_;
  io::Semaphore unsaved_;
  io::Event lost_;
  std::vector<std::thread> threads_;
};

}  // namespace ebb::ledger

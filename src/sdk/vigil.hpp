// Tells a frozen program from a busy one, so that only the first loses its lease.
//
// A program that does not answer a ping may be either. The kernel knows whether it is stopped. If it is not,
// it counts as busy, until its silence is so long that it must be stuck.
#pragma once

#include <atomic>

#include <sys/types.h>

#include "ledger/stores/head.hpp"
#include "rpc/peer.hpp"

namespace ebb::sdk {

class Vigil {
 public:
  /// Call it on the peer's loop.
  Vigil(rpc::Peer& peer, pid_t program, ledger::Millis lease);
  ~Vigil() { ending_.cancel(); }

  /// Throws kStoreUnavailable if the program is frozen or gone. Any thread may call it.
  void require_program() const;
  /// A message has come, which a ping's answer may be far behind.
  void note_sign_of_life();
  void mark_gone() { is_gone_ = true; }

 private:
  void keep_pinging(rpc::Peer& peer);

  pid_t program_;
  ledger::Millis lease_;
  /// kNoDeadline while no ping awaits its answer.
  std::atomic<io::Deadline> silent_since_ = io::kNoDeadline;
  std::atomic<bool> is_gone_ = false;
  CancellationSource ending_;
  io::Task pinging_;
};

}  // namespace ebb::sdk

// How a command that runs applications is asked to stop.
#pragma once

#include "ebb/cancellation.hpp"
#include "io/fiber.hpp"
#include "io/signals.hpp"

namespace ebb::cli {

/// While it lives, the first SIGINT or SIGTERM cancels its token, and a second ends the process.
/// Make it on a plain thread: it then watches from a thread of its own, which no busy loop can hold up.
class Interruption {
 public:
  Interruption();
  ~Interruption();

  const CancellationToken& token() const { return stop_.token(); }

 private:
  void watch();

  CancellationSource stop_;
  CancellationSource ended_;
  io::StopSignals signals_;
  io::Task watcher_;
};

}  // namespace ebb::cli

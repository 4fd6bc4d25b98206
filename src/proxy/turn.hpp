// The right to change what one history covers. A capture is true, and an undo safe, only while no other call
// of a recipe is under way.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>

#include "io/descriptor.hpp"
#include "io/sync.hpp"

namespace ebb::proxy {

/// Fibers get it in the order in which they asked. If the ledger is a file, the proxies of one name take
/// turns too, by a lock on the file LEDGER-turns. It works with std::lock_guard and std::unique_lock.
class Turn {
 public:
  Turn(const std::string& ledger, const std::string& name);

  /// The current context's cancellation ends the wait.
  void lock();
  bool try_lock();
  bool try_lock_for(std::chrono::milliseconds patience);
  void unlock();
  /// For its holder: false if the last to ask this was certainly this process.
  bool may_have_been_elsewhere();

 private:
  bool set_file_lock(short type) const;

  io::Mutex among_fibers_;
  io::Descriptor file_;
  /// Where in the file the name has its lock, and the mark of the last process to ask.
  std::int64_t place_;
  std::uint64_t mark_;
};

}  // namespace ebb::proxy

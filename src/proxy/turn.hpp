// The right to change what one history covers. A capture is true, and an undo safe, only while no other call
// of a recipe is under way.
#pragma once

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
  void unlock();

 private:
  bool set_file_lock(short type) const;

  io::Mutex among_fibers_;
  io::Descriptor file_;
  std::int64_t byte_;
};

}  // namespace ebb::proxy

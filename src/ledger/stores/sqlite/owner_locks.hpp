// Shows at once that an owner's process is dead: each owner locks one byte of an empty file beside the
// ledger, and the system lets go of that lock when the process ends, however it ends.
//
// A lock can only prove death. Wherever it says nothing, the owner's lease decides.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <string>

#include "io/descriptor.hpp"

namespace ebb::ledger {

/// Where an owner's lock is.
struct LockPlace {
  /// A file that was deleted and made again holds none of the old one's locks.
  std::int64_t inode = 0;
  std::int64_t offset = 0;
};

/// Any thread may call it.
class OwnerLocks {
 public:
  explicit OwnerLocks(std::string path) : path_{std::move(path)} {}

  /// Creates the file if it is missing. The lock lasts until release(), or as long as this object.
  LockPlace hold(const std::string& owner);
  void release(const std::string& owner);
  /// True only if the lock's holder is certainly gone. Creates nothing.
  bool is_abandoned(const LockPlace& place) const;

 private:
  std::string path_;
  std::mutex mutex_;
  std::map<std::string, io::Descriptor> held_;
};

}  // namespace ebb::ledger

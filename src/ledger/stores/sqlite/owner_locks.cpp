#include "ledger/stores/sqlite/owner_locks.hpp"

#include <functional>

#include <fcntl.h>
#include <sys/stat.h>

namespace ebb::ledger {
namespace {

struct flock one_byte_lock(short type, std::int64_t offset) {
  struct flock lock{};
  lock.l_type = type;
  lock.l_whence = SEEK_SET;
  lock.l_start = offset;
  lock.l_len = 1;
  return lock;
}

std::int64_t inode_of(const io::Descriptor& file) {
  struct stat status{};
  io::check_system_call(fstat(file.get(), &status), "fstat");
  return static_cast<std::int64_t>(status.st_ino);
}

}  // namespace

// These are locks of the open file, not of the process: two owners in one process see each other's, and
// closing one descriptor leaves the others' alone. They are read locks, so that taking one cannot fail and
// needs no right to write the file.
LockPlace OwnerLocks::hold(const std::string& owner) {
  io::Descriptor file{
      io::check_system_call(open(path_.c_str(), O_RDONLY | O_CREAT | O_CLOEXEC, 0644), path_.c_str())};
  const LockPlace place{inode_of(file), static_cast<std::int64_t>(std::hash<std::string>{}(owner) >> 2)};
  struct flock lock = one_byte_lock(F_RDLCK, place.offset);
  io::check_system_call(fcntl(file.get(), F_OFD_SETLK, &lock), path_.c_str());

  const std::lock_guard guard{mutex_};
  held_[owner] = std::move(file);
  return place;
}

void OwnerLocks::release(const std::string& owner) {
  const std::lock_guard guard{mutex_};
  held_.erase(owner);
}

bool OwnerLocks::is_abandoned(const LockPlace& place) const {
  const io::Descriptor file{open(path_.c_str(), O_RDONLY | O_CLOEXEC)};
  if (!file || inode_of(file) != place.inode) return false;
  struct flock lock = one_byte_lock(F_WRLCK, place.offset);
  return fcntl(file.get(), F_OFD_GETLK, &lock) == 0 && lock.l_type == F_UNLCK;
}

}  // namespace ebb::ledger

#include "proxy/turn.hpp"

#include <cerrno>
#include <filesystem>
#include <mutex>

#include <fcntl.h>

#include "ebb/context.hpp"
#include "ebb/work.hpp"
#include "ledger/stores/open.hpp"
#include "ledger/tree/ids.hpp"

namespace ebb::proxy {
namespace {

constexpr std::chrono::milliseconds kBetweenTries{1};

}  // namespace

Turn::Turn(const std::string& ledger, const std::string& name)
    : byte_{static_cast<std::int64_t>(ledger::number_from(name) >> 2)} {
  if (!ledger::names_a_file(ledger)) return;
  const std::string path = std::filesystem::weakly_canonical(ledger).string() + "-turns";
  file_ = io::Descriptor{
      io::check_system_call(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666), path.c_str())};
}

void Turn::lock() {
  among_fibers_.lock(InvokeContext::current().cancellation());
  std::unique_lock held{among_fibers_, std::adopt_lock};
  while (!set_file_lock(F_WRLCK)) sleep_for(kBetweenTries);
  held.release();
}

bool Turn::try_lock() {
  std::unique_lock held{among_fibers_, std::try_to_lock};
  if (!held || !set_file_lock(F_WRLCK)) return false;
  held.release();
  return true;
}

void Turn::unlock() {
  set_file_lock(F_UNLCK);
  among_fibers_.unlock();
}

bool Turn::set_file_lock(short type) const {
  if (!file_) return true;
  const struct flock range{.l_type = type, .l_whence = SEEK_SET, .l_start = byte_, .l_len = 1};
  const int result = fcntl(file_.get(), F_OFD_SETLK, &range);
  if (result < 0 && (errno == EAGAIN || errno == EACCES)) return false;
  io::check_system_call(result, "fcntl");
  return true;
}

}  // namespace ebb::proxy

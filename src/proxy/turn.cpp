#include "proxy/turn.hpp"

#include <cerrno>
#include <filesystem>
#include <mutex>

#include <fcntl.h>
#include <unistd.h>

#include "ebb/context.hpp"
#include "ebb/work.hpp"
#include "ledger/stores/open.hpp"
#include "ledger/tree/ids.hpp"
#include "value/random.hpp"

namespace ebb::proxy {
namespace {

constexpr std::chrono::milliseconds kBetweenTries{1};
/// Two names that share one merely take turns too.
constexpr std::uint64_t kPlaces = 4096;

}  // namespace

Turn::Turn(const std::string& ledger, const std::string& name)
    : place_{static_cast<std::int64_t>(ledger::number_from(name) % kPlaces * sizeof mark_)},
      mark_{random_uint64()} {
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

bool Turn::try_lock_for(std::chrono::milliseconds patience) {
  const InvokeContext& context = InvokeContext::current();
  const CancellationSource out_of_patience{context.cancellation()};
  out_of_patience.cancel_after(patience);
  try {
    const ContextScope waiting{context.with_cancellation(out_of_patience.token())};
    lock();
    return true;
  } catch (const Error&) {
    context.cancellation().throw_if_cancelled();
    return false;
  }
}

void Turn::unlock() {
  set_file_lock(F_UNLCK);
  among_fibers_.unlock();
}

bool Turn::may_have_been_elsewhere() {
  if (!file_) return true;
  std::uint64_t last = 0;
  io::check_system_call(static_cast<int>(pread(file_.get(), &last, sizeof last, place_)), "pread");
  if (last == mark_) return false;
  io::check_system_call(static_cast<int>(pwrite(file_.get(), &mark_, sizeof mark_, place_)), "pwrite");
  return true;
}

bool Turn::set_file_lock(short type) const {
  if (!file_) return true;
  const struct flock range{.l_type = type, .l_whence = SEEK_SET, .l_start = place_, .l_len = 1};
  const int result = fcntl(file_.get(), F_OFD_SETLK, &range);
  if (result < 0 && (errno == EAGAIN || errno == EACCES)) return false;
  io::check_system_call(result, "fcntl");
  return true;
}

}  // namespace ebb::proxy

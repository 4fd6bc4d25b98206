#include "io/descriptor.hpp"

#include <list>
#include <system_error>
#include <vector>

#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "io/fiber.hpp"
#include "io/loop.hpp"
#include "io/waiter.hpp"

namespace ebb::io {
namespace {

static_assert(POLLIN == +EPOLLIN && POLLOUT == +EPOLLOUT && POLLERR == +EPOLLERR && POLLHUP == +EPOLLHUP);

/// Keeps one descriptor in the loop's epoll set for the length of one wait.
class DescriptorWatch final : EventSink {
 public:
  DescriptorWatch(pollfd& entry, Waiter& waiter) : entry_{entry}, waiter_{waiter}, watched_{entry.fd} {
    entry.revents = 0;
    int error = loop_.watch(watched_, entry.events, *this);
    if (error == EEXIST) {
      // Another fiber of this loop waits for it too. epoll accepts a duplicate.
      duplicate_ = Descriptor{check_system_call(fcntl(entry.fd, F_DUPFD_CLOEXEC, 0), "fcntl")};
      watched_ = duplicate_.get();
      error = loop_.watch(watched_, entry.events, *this);
    }
    if (error == EPERM) {
      entry.revents = entry.events;  // a regular file, which epoll refuses
    } else if (error != 0) {
      throw std::system_error{error, std::generic_category(), "epoll_ctl"};
    }
  }
  ~DescriptorWatch() { loop_.unwatch(watched_); }

 private:
  void on_events(std::uint32_t events) override {
    entry_.revents = static_cast<short>(events);
    waiter_.wake();
  }

  Loop& loop_ = *Loop::current();
  pollfd& entry_;
  Waiter& waiter_;
  int watched_;
  Descriptor duplicate_;
};

bool any_ready(std::span<const pollfd> descriptors) {
  return std::ranges::any_of(descriptors, [](const pollfd& entry) { return entry.revents != 0; });
}

void suspend_until_ready(std::span<pollfd> descriptors, Deadline deadline,
                         const CancellationToken& cancellation) {
  Waiter waiter;
  std::list<DescriptorWatch> watches;
  for (pollfd& entry : descriptors) watches.emplace_back(entry, waiter);
  if (!any_ready(descriptors)) waiter.wait(deadline, cancellation);
}

void block_until_ready(std::span<pollfd> descriptors, Deadline deadline,
                       const CancellationToken& cancellation) {
  std::vector<pollfd> entries{descriptors.begin(), descriptors.end()};
  Descriptor cancelled;
  if (cancellation.can_be_cancelled()) {
    cancelled = Descriptor{check_system_call(eventfd(0, EFD_CLOEXEC), "eventfd")};
    entries.push_back({.fd = cancelled.get(), .events = POLLIN});
  }
  const CancellationCallback on_cancel{cancellation, [&] { eventfd_write(cancelled.get(), 1); }};

  int count = 0;
  do {
    const auto left = std::max(deadline - Clock::now(), Clock::duration::zero());
    const auto seconds = std::chrono::floor<std::chrono::seconds>(left);
    const timespec timeout{.tv_sec = seconds.count(), .tv_nsec = (left - seconds).count()};
    count = ppoll(entries.data(), entries.size(), deadline == kNoDeadline ? nullptr : &timeout, nullptr);
  } while (count < 0 && errno == EINTR);
  check_system_call(count, "ppoll");
  std::copy_n(entries.begin(), descriptors.size(), descriptors.begin());
}

}  // namespace

Descriptor::~Descriptor() {
  if (fd_ >= 0) close(fd_);
}

int check_system_call(int result, const char* call) {
  if (result < 0) throw std::system_error{errno, std::generic_category(), call};
  return result;
}

bool wait_any(std::span<pollfd> descriptors, Deadline deadline, const CancellationToken& cancellation) {
  if (on_fiber()) {
    suspend_until_ready(descriptors, deadline, cancellation);
  } else {
    block_until_ready(descriptors, deadline, cancellation);
  }
  cancellation.throw_if_cancelled();
  return any_ready(descriptors);
}

bool wait_ready(int fd, Interest interest, Deadline deadline, const CancellationToken& cancellation) {
  pollfd entry{.fd = fd};
  if (interest != Interest::Write) entry.events |= POLLIN;
  if (interest != Interest::Read) entry.events |= POLLOUT;
  return wait_any({&entry, 1}, deadline, cancellation);
}

}  // namespace ebb::io

#include "io/socket.hpp"

#include <array>
#include <system_error>

#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

#include "io/fiber.hpp"
#include "io/waiter.hpp"

namespace ebb::io {
namespace {

constexpr int kCallsPerTurn = 32;

}  // namespace

Socket::Socket(Descriptor descriptor, std::function<void()> on_hang_up)
    : descriptor_{std::move(descriptor)}, on_hang_up_{std::move(on_hang_up)}, loop_{*Loop::current()} {
  const int error = loop_.watch(descriptor_.get(), EPOLLIN | EPOLLOUT | EPOLLRDHUP | EPOLLET, *this);
  // epoll refuses a file, which is always ready.
  if (error != 0 && error != EPERM) throw std::system_error{error, std::generic_category(), "epoll_ctl"};
}

Socket::~Socket() { loop_.unwatch(descriptor_.get()); }

std::optional<std::size_t> Socket::read(std::span<char> buffer, Deadline deadline,
                                        const CancellationToken& cancellation) {
  share_the_loop();
  while (readable_ || hung_up_ || wait(reader_, deadline, cancellation)) {
    const ssize_t count = read_some(buffer);
    // A short read has emptied a socket, and whatever comes next raises a new event. A terminal may hold
    // more.
    readable_ = count == 0 || count == std::ssize(buffer) || (count > 0 && !is_socket_);
    if (count >= 0) return count;
    if (errno != EAGAIN || hung_up_) return 0;
  }
  return std::nullopt;
}

bool Socket::write(std::string_view first, std::string_view second, Clock::duration patience,
                   const CancellationToken& cancellation) {
  share_the_loop();
  while (!first.empty() || !second.empty()) {
    const ssize_t count = write_some(first, second);
    if (count >= 0) {
      const std::size_t of_first = std::min<std::size_t>(count, first.size());
      first.remove_prefix(of_first);
      second.remove_prefix(count - of_first);
    } else if (errno != EAGAIN || !wait(writer_, after(patience), cancellation)) {
      return false;
    }
  }
  return true;
}

void Socket::stop_writing() { shutdown(descriptor_.get(), SHUT_WR); }

ssize_t Socket::read_some(std::span<char> buffer) {
  if (is_socket_) {
    const ssize_t count = recv(descriptor_.get(), buffer.data(), buffer.size(), 0);
    if (count >= 0 || errno != ENOTSOCK) return count;
    is_socket_ = false;
  }
  return ::read(descriptor_.get(), buffer.data(), buffer.size());
}

ssize_t Socket::write_some(std::string_view first, std::string_view second) {
  std::array parts{iovec{const_cast<char*>(first.data()), first.size()},
                   iovec{const_cast<char*>(second.data()), second.size()}};
  if (is_socket_) {
    const msghdr message{.msg_iov = parts.data(), .msg_iovlen = parts.size()};
    const ssize_t count = sendmsg(descriptor_.get(), &message, MSG_NOSIGNAL);
    if (count >= 0 || errno != ENOTSOCK) return count;
    is_socket_ = false;
  }
  return writev(descriptor_.get(), parts.data(), parts.size());
}

void Socket::on_events(std::uint32_t events) {
  if (events & (EPOLLIN | EPOLLRDHUP | EPOLLHUP | EPOLLERR)) {
    readable_ = true;
    if (reader_) reader_->wake();
  }
  if (writer_ && (events & (EPOLLOUT | EPOLLHUP | EPOLLERR))) writer_->wake();
  if (events & (EPOLLRDHUP | EPOLLHUP | EPOLLERR)) {
    hung_up_ = true;
    if (on_hang_up_) on_hang_up_();
  }
}

bool Socket::wait(Waiter*& slot, Deadline deadline, const CancellationToken& cancellation) {
  calls_without_waiting_ = 0;
  Waiter waiter;
  slot = &waiter;
  const bool ready = waiter.wait(deadline, cancellation);
  slot = nullptr;
  if (!ready) cancellation.throw_if_cancelled();
  return ready;
}

// A peer that is always ready would otherwise keep the loop to itself.
void Socket::share_the_loop() {
  if (++calls_without_waiting_ < kCallsPerTurn) return;
  calls_without_waiting_ = 0;
  yield();
}

}  // namespace ebb::io

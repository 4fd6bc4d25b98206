#include "modules/rabbitmq/wire.hpp"

#include <array>
#include <system_error>

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include "io/fiber.hpp"

namespace ebb::modules::rabbitmq {
namespace {

using Candidates = std::unique_ptr<addrinfo, void (*)(addrinfo*)>;

Error socket_error(int number) { return {queue::kUnavailable, std::generic_category().message(number)}; }

Candidates look_up(const Address& address) {
  const addrinfo wanted{.ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  int failure = 0;
  io::run_blocking(
      [&] { failure = getaddrinfo(address.host.c_str(), address.port.c_str(), &wanted, &first); });
  if (failure != 0) throw Error{queue::kUnavailable, gai_strerror(failure)};
  return {first, freeaddrinfo};
}

/// Gives 0, or an errno.
int connect_socket(int socket, const addrinfo& candidate, const queue::Patience& patience) {
  if (connect(socket, candidate.ai_addr, candidate.ai_addrlen) == 0) return 0;
  if (errno != EINPROGRESS) return errno;
  // A silent address leaves time for those after it.
  const io::Deadline deadline =
      candidate.ai_next ? io::after((patience.deadline - io::Clock::now()) / 2) : patience.deadline;
  if (!io::wait_ready(socket, io::Interest::Write, deadline, patience.cancellation)) return ETIMEDOUT;
  int failure = 0;
  socklen_t size = sizeof failure;
  getsockopt(socket, SOL_SOCKET, SO_ERROR, &failure, &size);
  return failure;
}

io::Descriptor connect_to_host(const Address& address, const queue::Patience& patience) {
  const Candidates candidates = look_up(address);
  int failure = 0;
  for (const addrinfo* candidate = candidates.get(); candidate; candidate = candidate->ai_next) {
    io::Descriptor opened{socket(candidate->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)};
    failure = opened ? connect_socket(opened.get(), *candidate, patience) : errno;
    if (failure != 0) continue;
    const int on = 1;
    setsockopt(opened.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    return opened;
  }
  throw socket_error(failure);
}

}  // namespace

Wire::Wire(const Address& address, const queue::Patience& patience)
    : socket_{connect_to_host(address, patience)} {
  if (address.uses_tls) tls_.emplace(address.host);
}

void Wire::send(std::string_view bytes) {
  (tls_ ? unencrypted_ : unsent_).append(bytes);
  if (tls_) tls_->encrypt(unencrypted_, unsent_);
  if (unsent_.empty()) return;
  const ssize_t count = ::send(socket_.get(), unsent_.data() + sent_, unsent_.size() - sent_, MSG_NOSIGNAL);
  if (count < 0 && errno != EAGAIN) throw socket_error(errno);
  sent_ += std::max<ssize_t>(count, 0);
  if (sent_ > unsent_.size() / 2) unsent_ = unsent_.substr(std::exchange(sent_, 0));
}

bool Wire::receive(std::string& bytes) {
  std::array<char, std::size_t{64} * 1024> buffer;
  const ssize_t count = recv(socket_.get(), buffer.data(), buffer.size(), 0);
  if (count < 0 && errno == EAGAIN) return false;
  if (count < 0) throw socket_error(errno);
  if (count == 0) throw Error{queue::kUnavailable, "it has hung up"};
  const std::string_view received{buffer.data(), static_cast<std::size_t>(count)};
  if (tls_) {
    tls_->decrypt(received, bytes);
  } else {
    bytes.append(received);
  }
  return true;
}

pollfd Wire::interest() const {
  return {.fd = socket_.get(), .events = static_cast<short>(unsent_.empty() ? POLLIN : POLLIN | POLLOUT)};
}

}  // namespace ebb::modules::rabbitmq

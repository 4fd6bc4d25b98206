#include "http/listener.hpp"

#include <array>
#include <memory>
#include <system_error>

#include <fmt/format.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include "ebb/error.hpp"
#include "io/fiber.hpp"

namespace ebb::http {
namespace {

using AddressList = std::unique_ptr<addrinfo, void (*)(addrinfo*)>;

AddressList resolve_host(const std::string& host) {
  const addrinfo hints{.ai_flags = AI_PASSIVE, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  int failure = 0;
  io::run_blocking([&] { failure = getaddrinfo(host.c_str(), nullptr, &hints, &found); });
  if (failure != 0) {
    throw Error{"ERR_HTTP_LISTEN_FAILED",
                fmt::format("Cannot listen on host '{}': {}. Give an address of this machine.", host,
                            gai_strerror(failure))};
  }
  return {found, freeaddrinfo};
}

// The port lies at the same offset in an IPv4 and an IPv6 address.
in_port_t& port_field(const addrinfo& address) {
  return reinterpret_cast<sockaddr_in*>(address.ai_addr)->sin_port;
}

io::Descriptor open_listener(addrinfo& address, std::uint16_t& port) {
  io::Descriptor listener{io::check_system_call(
      socket(address.ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0), "socket")};
  const int on = 1;
  setsockopt(listener.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  setsockopt(listener.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);  // accepted sockets inherit it
  port_field(address) = htons(port);
  io::check_system_call(bind(listener.get(), address.ai_addr, address.ai_addrlen), "bind");
  io::check_system_call(listen(listener.get(), SOMAXCONN), "listen");
  io::check_system_call(getsockname(listener.get(), address.ai_addr, &address.ai_addrlen), "getsockname");
  port = ntohs(port_field(address));
  return listener;
}

std::string format_address(const sockaddr* address, socklen_t size) {
  std::array<char, NI_MAXHOST> text{};
  getnameinfo(address, size, text.data(), text.size(), nullptr, 0, NI_NUMERICHOST);
  return text.data();
}

}  // namespace

std::vector<io::Descriptor> listen_on(const std::string& host, std::uint16_t& port) {
  const AddressList addresses = resolve_host(host);
  std::vector<io::Descriptor> listeners;
  std::vector<std::string> tried;  // a hosts file may list an address twice
  std::error_code failure;
  for (addrinfo* address = addresses.get(); address; address = address->ai_next) {
    tried.push_back(format_address(address->ai_addr, address->ai_addrlen));
    if (std::ranges::count(tried, tried.back()) > 1) continue;
    try {
      listeners.push_back(open_listener(*address, port));
    } catch (const std::system_error& error) {
      failure = error.code();  // `localhost` may have an IPv6 address on a machine without IPv6
    }
    if (failure == std::errc::address_in_use) {
      throw Error{
          "ERR_HTTP_PORT_IN_USE",
          fmt::format("Port {} on {} is already in use. Stop what listens there, or choose another port.",
                      port, host)};
    }
  }
  if (listeners.empty()) {
    throw Error{"ERR_HTTP_LISTEN_FAILED",
                fmt::format("Cannot listen on port {} of {}: {}. Choose another host or port.", port, host,
                            failure.message())};
  }
  return listeners;
}

std::optional<Accepted> accept_from(const io::Descriptor& listener) {
  sockaddr_storage storage{};
  auto* peer = reinterpret_cast<sockaddr*>(&storage);
  socklen_t size = sizeof storage;
  const int fd = accept4(listener.get(), peer, &size, SOCK_NONBLOCK | SOCK_CLOEXEC);
  if (fd < 0 && (errno == EAGAIN || errno == ECONNABORTED)) return std::nullopt;
  return Accepted{io::Descriptor{io::check_system_call(fd, "accept")}, format_address(peer, size)};
}

}  // namespace ebb::http

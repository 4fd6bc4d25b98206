// Both ends of a loopback connection, for tests.
#pragma once

#include <array>
#include <memory>
#include <string>

#include <netinet/in.h>
#include <sys/socket.h>

#include "http/server.hpp"
#include "io/loop_group.hpp"

namespace ebb::http::test {

/// A Server on two loops of its own, for use from the test's thread.
class TestServer {
 public:
  explicit TestServer(const Handler& handler, const ServerLimits& limits = {}) {
    const ServerOptions options{.limits = limits, .log = Logger{}.with_sink([](std::string_view) {})};
    loops_.run([&] { server_ = std::make_unique<Server>(options, handler); });
    port_ = server_->port();
  }

  std::uint16_t port() const { return port_; }
  void stop(std::chrono::milliseconds grace) { server_->stop(grace); }

 private:
  io::LoopGroup loops_{2};
  std::unique_ptr<Server> server_;
  std::uint16_t port_ = 0;
};

/// A socket that sends and reads exact bytes.
class Wire {
 public:
  explicit Wire(io::Descriptor socket) : socket_{std::move(socket)} {}
  explicit Wire(std::uint16_t port) : socket_{socket(AF_INET, SOCK_STREAM, 0)} {
    const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
    io::check_system_call(connect(socket_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address),
                          "connect");
  }

  void send(std::string_view bytes) { ::send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL); }
  void stop_sending() { shutdown(socket_.get(), SHUT_WR); }

  /// Reads until what has come holds `marker`, or to the end.
  std::string read_until(std::string_view marker) {
    std::string received;
    std::array<char, 65536> buffer{};
    while (marker.empty() || received.find(marker) == std::string::npos) {
      io::wait_ready(socket_.get(), io::Interest::Read);
      const ssize_t count = recv(socket_.get(), buffer.data(), buffer.size(), 0);
      if (count <= 0) break;
      received.append(buffer.data(), count);
    }
    return received;
  }
  std::string read_to_end() { return read_until({}); }

 private:
  io::Descriptor socket_;
};

}  // namespace ebb::http::test

#include "tests/stores/lossy_proxy.hpp"

#include <array>

#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>

namespace ebb::ledger {
namespace {

constexpr int kMillisBetweenStopChecks = 20;
/// ReadyForQuery, outside a transaction: whatever was asked has been committed.
constexpr std::string_view kServerIsIdle{"Z\0\0\0\5I", 6};

io::Descriptor tcp_socket() {
  return io::Descriptor{io::check_system_call(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket")};
}

sockaddr_in loopback(int port) {
  return {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

/// Empty once the other side has hung up.
std::string receive_some(const io::Descriptor& from) {
  std::string bytes(65536, '\0');
  bytes.resize(std::max<ssize_t>(recv(from.get(), bytes.data(), bytes.size(), 0), 0));
  return bytes;
}

bool pass_on(std::string_view bytes, const io::Descriptor& to) {
  return !bytes.empty() && send(to.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL) == std::ssize(bytes);
}

}  // namespace

LossyProxy::LossyProxy(const std::string& url) : url_{url}, listener_{tcp_socket()} {
  sockaddr_in address = loopback(0);
  socklen_t size = sizeof address;
  io::check_system_call(bind(listener_.get(), reinterpret_cast<sockaddr*>(&address), size), "bind");
  getsockname(listener_.get(), reinterpret_cast<sockaddr*>(&address), &size);

  const std::size_t port_start = url.rfind(':') + 1;
  std::size_t port_length = 0;
  server_port_ = std::stoi(url.substr(port_start), &port_length);
  url_.replace(port_start, port_length, std::to_string(ntohs(address.sin_port)));
}

LossyProxy::~LossyProxy() { stopping_ = true; }

void LossyProxy::listen() {
  io::check_system_call(::listen(listener_.get(), SOMAXCONN), "listen");
  acceptor_ = std::jthread{[this] { accept_all(); }};
}

void LossyProxy::drop_answer_to(const std::string& marker) {
  const std::lock_guard lock{mutex_};
  marker_ = marker;
}

bool LossyProxy::take_marker(std::string_view request) {
  const std::lock_guard lock{mutex_};
  if (marker_.empty() || request.find(marker_) == std::string_view::npos) return false;
  marker_.clear();
  return true;
}

void LossyProxy::accept_all() {
  std::vector<std::jthread> relays;
  while (!stopping_) {
    pollfd waiting{listener_.get(), POLLIN, 0};
    if (poll(&waiting, 1, kMillisBetweenStopChecks) != 1) continue;
    relays.emplace_back([this](int client) { relay(io::Descriptor{client}); },
                        accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
  }
}

void LossyProxy::relay(const io::Descriptor& client) {
  const io::Descriptor server = tcp_socket();
  const sockaddr_in address = loopback(server_port_);
  if (connect(server.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) return;

  bool dropping = false;
  while (!stopping_) {
    std::array<pollfd, 2> ends{{{client.get(), POLLIN, 0}, {server.get(), POLLIN, 0}}};
    poll(ends.data(), ends.size(), kMillisBetweenStopChecks);
    if (ends[0].revents != 0) {
      const std::string request = receive_some(client);
      dropping = dropping || take_marker(request);
      if (!pass_on(request, server)) return;
    }
    if (ends[1].revents == 0) continue;
    const std::string answer = receive_some(server);
    const bool is_complete = answer.ends_with(kServerIsIdle);
    round_trips_ += is_complete ? 1 : 0;
    if (dropping && (is_complete || answer.empty())) {
      ++answers_dropped_;
      return;
    }
    if (!dropping && !pass_on(answer, client)) return;
  }
}

}  // namespace ebb::ledger

#include "http/server.hpp"

#include <memory>
#include <stdexcept>

#include <sys/resource.h>

#include "http/connection.hpp"
#include "http/listener.hpp"

namespace ebb::http {
namespace {

constexpr std::chrono::milliseconds kPauseAfterAcceptFailure{100};

/// Half of the descriptors are left to refusals, files, databases and outgoing requests.
std::size_t connections_that_fit() {
  rlimit descriptors{};
  io::check_system_call(getrlimit(RLIMIT_NOFILE, &descriptors), "getrlimit");
  return descriptors.rlim_cur / 2;
}

}  // namespace

Server::Server(ServerOptions options, Handler handler)
    : options_{std::move(options)}, handler_{std::move(handler)} {
  if (!io::on_fiber()) throw std::logic_error{"An HTTP server must be started on a fiber"};
  options_.limits.connections = std::min(options_.limits.connections, connections_that_fit());
  listeners_ = listen_on(options_.host, options_.port);
  try {
    for (const io::Descriptor& listener : listeners_) {
      acceptors_.push_back(io::spawn([this, &listener] { accept_connections(listener); }));
    }
  } catch (...) {
    stopping_.cancel();
    throw;
  }
}

Server::~Server() { stop({}); }

void Server::stop(std::chrono::milliseconds grace) {
  stopping_.cancel("The server is stopping");
  acceptors_.clear();
  listeners_.clear();
  if (connections_.wait_until(io::after(grace))) return;
  out_of_grace_.cancel("The server is stopping");
  connections_.wait();
}

void Server::accept_connections(const io::Descriptor& listener) {
  const CancellationToken& stopping = stopping_.token();
  while (!stopping.is_cancelled()) {
    try {
      if (std::optional<Accepted> accepted = accept_from(listener)) {
        start_connection(std::move(accepted->socket), std::move(accepted->peer_address));
        io::yield();
      } else {
        io::wait_ready(listener.get(), io::Interest::Read, io::kNoDeadline, stopping);
      }
    } catch (...) {
      if (stopping.is_cancelled()) return;
      options_.log.error("Cannot take a connection", Error::from(std::current_exception()));
      io::wait_for_cancellation(stopping, io::after(kPauseAfterAcceptFailure));
    }
  }
}

void Server::start_connection(io::Descriptor socket, std::string peer_address) {
  const std::size_t open = connections_.count();
  const std::size_t capacity = options_.limits.connections;
  // A refusal takes a fiber for a moment, so those are bounded too. Past that, the socket is just closed.
  if (open > capacity + capacity / 2) return;

  connections_.add();
  const std::shared_ptr<void> counted{nullptr, [this](void*) { connections_.done(); }};
  io::spawn_on(next_loop_++, [this, counted, admitted = open < capacity, peer = std::move(peer_address),
                              socket = std::make_shared<io::Descriptor>(std::move(socket))] {
    Connection connection{*this, std::move(*socket), peer};
    admitted ? connection.serve() : connection.turn_away();
  }).detach();
}

}  // namespace ebb::http

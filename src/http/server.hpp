// An HTTP/1.1 server: a fiber for each connection, spread over the loops of the caller's group.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "ebb/log.hpp"
#include "http/exchange.hpp"
#include "io/descriptor.hpp"
#include "io/fiber.hpp"
#include "io/sync.hpp"

namespace ebb::http {

struct ServerLimits {
  std::size_t head_bytes = std::size_t{16} * 1024;
  /// For a body that is read whole.
  std::size_t body_bytes = std::size_t{1024} * 1024;
  /// Further ones are answered with 503. Lowered to fit the process's limit on descriptors.
  std::size_t connections = 10'000;
  /// Between two requests of a connection.
  std::chrono::milliseconds idle = std::chrono::seconds{72};
  /// To send a head, a whole body or the next piece of a streamed one, and to take more of a response.
  std::chrono::milliseconds slow_client = std::chrono::seconds{30};
};

struct ServerOptions {
  std::string host = "127.0.0.1";
  /// Zero lets the system choose.
  std::uint16_t port = 0;
  ServerLimits limits{};
  Logger log = Logger::global();
};

/// Called on many loops at once, with no ambient context. An exception other than a Refusal or a
/// cancellation is logged and answered with a bare 500.
using Handler = std::function<void(Exchange&)>;

class Server {
 public:
  /// Starts serving. Must be called on a fiber. Throws ERR_HTTP_PORT_IN_USE or ERR_HTTP_LISTEN_FAILED.
  Server(ServerOptions options, Handler handler);
  /// Stops with no grace.
  ~Server();

  /// Frees the port, closes idle connections, and waits for the requests in hand, which it cancels after
  /// `grace`.
  void stop(std::chrono::milliseconds grace);

  std::uint16_t port() const { return options_.port; }

 private:
  friend class Connection;

  void accept_connections(const io::Descriptor& listener);
  void start_connection(io::Descriptor socket, std::string peer_address);

  ServerOptions options_;
  Handler handler_;
  CancellationSource stopping_;
  CancellationSource out_of_grace_;
  io::WaitGroup connections_;
  std::size_t next_loop_ = 0;
  std::vector<io::Descriptor> listeners_;
  std::vector<io::Task> acceptors_;
};

}  // namespace ebb::http

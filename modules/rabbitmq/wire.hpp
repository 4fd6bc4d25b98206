// The bytes of one connection to a broker, with or without TLS. Only its constructor waits.
#pragma once

#include <optional>
#include <string>

#include "io/descriptor.hpp"
#include "modules/queue/connection.hpp"
#include "modules/rabbitmq/address.hpp"
#include "modules/rabbitmq/tls.hpp"

namespace ebb::modules::rabbitmq {

/// Each call throws ERR_QUEUE_UNAVAILABLE with the reason.
class Wire {
 public:
  /// Tries each address of the host.
  Wire(const Address& address, const queue::Patience& patience);

  /// Sends what the socket takes now, and keeps the rest for the next call.
  void send(std::string_view bytes);
  /// Appends what has come. False if nothing has.
  bool receive(std::string& bytes);
  /// What to wait for before those calls can do more.
  pollfd interest() const;
  /// Ends the connection at once.
  void close() { socket_ = {}; }

 private:
  io::Descriptor socket_;
  std::optional<Tls> tls_;
  std::string unencrypted_;
  std::string unsent_;
  /// How much of `unsent_` has gone.
  std::size_t sent_ = 0;
};

}  // namespace ebb::modules::rabbitmq

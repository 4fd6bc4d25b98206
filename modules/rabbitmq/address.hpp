// Where a broker is, and how to log in there.
#pragma once

#include <string>

#include "ebb/config.hpp"

namespace ebb::modules::rabbitmq {

struct Address {
  /// From an `amqp://` or `amqps://` URL. Its errors quote no part of that.
  explicit Address(const Config& url);

  /// For messages: the host and the port.
  std::string name() const;

  bool uses_tls = false;
  std::string host;
  std::string port;
  std::string user = "guest";
  std::string password = "guest";
  std::string virtual_host = "/";
};

}  // namespace ebb::modules::rabbitmq

// Listening TCP sockets.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "io/descriptor.hpp"

namespace ebb::http {

/// Listens on each address of `host`. A `port` of zero is replaced by the one that the system chose.
/// Throws ERR_HTTP_PORT_IN_USE or ERR_HTTP_LISTEN_FAILED.
std::vector<io::Descriptor> listen_on(const std::string& host, std::uint16_t& port);

struct Accepted {
  io::Descriptor socket;
  std::string peer_address;
};

/// The next connection, non-blocking; nothing if none is waiting. Throws std::system_error.
std::optional<Accepted> accept_from(const io::Descriptor& listener);

}  // namespace ebb::http

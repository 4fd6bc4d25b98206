// How far a server believes the X-Forwarded headers.
#pragma once

#include <cstddef>
#include <string>

#include "ebb/config.hpp"
#include "modules/http-server/visit.hpp"

namespace ebb::modules::http_server {

class ProxyTrust {
 public:
  /// From a server's `trustProxy` and `trustForwardedHeaders`.
  explicit ProxyTrust(const Config& server);

  /// The address that the outermost trusted proxy saw.
  std::string client_address(const Visit& visit) const;
  /// "https://example.org", as the client asked for it.
  std::string origin(const Visit& visit) const;

 private:
  std::size_t hops_;
};

}  // namespace ebb::modules::http_server

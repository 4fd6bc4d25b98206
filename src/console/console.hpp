// The operator's page, served on loopback.
//
// Every path begins with a random token, so the page's relative addresses carry it and no cookie is needed:
// a browser would send a cookie to every other port of the same host.
#pragma once

#include <cstdint>
#include <string>

#include "console/api.hpp"
#include "http/server.hpp"

namespace ebb::console {

class Console {
 public:
  /// Starts serving. Must be called on a fiber. Port zero lets the system choose.
  Console(Api api, std::uint16_t port);
  /// Lets a change in hand finish.
  ~Console();

  /// With the token.
  std::string url() const;

 private:
  void serve(http::Exchange& exchange) const;
  /// The path after the token. Throws an http::Refusal for a request that is not the page's own.
  std::string_view admit(const http::RequestHead& request) const;
  http::Response answer(http::Exchange& exchange, std::string_view path) const;

  Api api_;
  std::string root_;
  http::Server server_;
};

}  // namespace ebb::console

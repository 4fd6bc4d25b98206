// Keeps web pages from calling an endpoint through their visitor's browser, also by DNS rebinding.
#pragma once

#include <set>
#include <string>

#include "ebb/config.hpp"
#include "modules/http-server/visit.hpp"

namespace ebb::modules::mcp_server {

class OriginGuard {
 public:
  /// From an endpoint's `allowedOrigins` and `allowedHosts`.
  explicit OriginGuard(const Config& endpoint);

  /// Throws a Rejection with the status 403.
  void admit(const http_server::Visit& visit) const;

 private:
  bool allows_origin(std::string_view origin) const;
  bool allows_host(std::string_view host) const;

  std::set<std::string> origins_;
  std::set<std::string> hosts_;
};

}  // namespace ebb::modules::mcp_server

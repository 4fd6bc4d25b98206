// The OpenAPI 3.0 document of a server's routes.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ebb/config.hpp"
#include "modules/http-server/path_pattern.hpp"
#include "modules/http-server/visit.hpp"

namespace ebb::modules::http_server {

/// What OpenApi::add() needs to know of a route.
Value describe_operation(const Config& route);

class OpenApi {
 public:
  /// From a Server's fields.
  explicit OpenApi(const Config& server);

  void add(std::string_view method, const PathPattern& pattern, const Value& operation);
  Value document(const Visit& visit) const;

 private:
  Value info_;
  std::string base_url_;
  bool follows_request_;
  Map paths_;
  Map components_;
};

}  // namespace ebb::modules::http_server

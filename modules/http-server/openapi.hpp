// The OpenAPI 3.0 document of a server's routes.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ebb/config.hpp"
#include "modules/http-server/auth/requirement.hpp"
#include "modules/http-server/path_pattern.hpp"
#include "modules/http-server/visit.hpp"

namespace ebb::modules::http_server {

/// What OpenApi::add() needs to know of a route.
Value describe_operation(const Config& route);

class OpenApi {
 public:
  /// From a Server's fields.
  explicit OpenApi(const Config& server);

  void add(std::string_view method, const PathPattern& pattern, const Value& operation,
           const Requirement& requirement);
  Value document(const Visit& visit) const;

 private:
  /// An operation's `security`. Its schemes join the document's.
  List write_security(const Requirement& requirement);

  Value info_;
  std::string base_url_;
  bool follows_request_;
  Map paths_;
  Map components_;
  Map security_schemes_;
};

}  // namespace ebb::modules::http_server

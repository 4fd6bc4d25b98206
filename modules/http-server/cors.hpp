// A server's `cors`.
#pragma once

#include <string>

#include "ebb/config.hpp"
#include "modules/http-server/visit.hpp"

namespace ebb::modules::http_server {

class Cors {
 public:
  explicit Cors(const Config& config);

  /// Adds the headers for the request's origin. True if the request was a preflight, and is answered.
  bool intercept(Visit& visit) const;
  /// True if a preflight that matches no route is still answered as a success.
  bool passes_preflights_on() const { return is_enabled() && answers_preflights_ && continues_; }

 private:
  bool is_enabled() const { return origin_ != Value{false}; }
  void allow_origin(Visit& visit) const;
  void allow_preflight(Visit& visit) const;

  Value origin_;
  http::Headers for_every_request_;
  http::Headers for_preflights_;
  bool answers_preflights_;
  bool is_strict_;
  bool continues_;
  int preflight_status_;
};

}  // namespace ebb::modules::http_server

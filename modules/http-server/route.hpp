// A route of an Api, or a server's `notFoundHandler`, compiled: from a request to its response.
#pragma once

#include <optional>

#include "ebb/config.hpp"
#include "modules/http-dispatch/outcomes.hpp"
#include "modules/http-server/auth/signature.hpp"
#include "modules/http-server/idempotency.hpp"
#include "modules/http-server/request_schema.hpp"
#include "modules/http-server/visit.hpp"

namespace ebb::modules::http_server {

class Route {
 public:
  /// `handler` is the field of `config` that names what to call.
  Route(const Config& config, const Config& handler);

  /// Throws what `catches` cannot take: a cancellation, and a failure without a code of its own.
  void serve(Visit& visit) const;

 private:
  /// The members of `request` that something can see. The others are never computed.
  struct Needs {
    bool method, path, params, query, headers, ip;
  };

  bool reads(std::string_view member) const;
  Map read_headers(const Visit& visit) const;
  Value read_request(Visit& visit) const;
  http_dispatch::Reply call_handler(const Value& request, const std::optional<std::string>& key,
                                    const Visit& visit) const;

  Ref handler_;
  Formula inputs_;
  http_dispatch::Outcomes returns_;
  http_dispatch::Outcomes catches_;
  RequestSchema params_;
  RequestSchema query_;
  RequestSchema headers_;
  RequestSchema body_;
  std::optional<Signature> signature_;
  std::optional<Idempotency> idempotency_;
  bool shows_raw_body_;
  Needs needs_;
};

}  // namespace ebb::modules::http_server

// Everything that one server answers: its mounts' endpoints, and what applies to all of them.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "ebb/controller.hpp"
#include "modules/http-server/auth/requirement.hpp"
#include "modules/http-server/body_parsers.hpp"
#include "modules/http-server/cors.hpp"
#include "modules/http-server/openapi.hpp"
#include "modules/http-server/proxy_trust.hpp"
#include "modules/http-server/request_meters.hpp"
#include "modules/http-server/route.hpp"
#include "modules/http-server/router.hpp"

namespace ebb::modules::http_server {

/// Runs on a root context with the request's cancellation and trace. It responds or throws.
using Serve = std::function<void(Visit&)>;

/// The place on a site where one mount adds its endpoints.
class MountPoint {
 public:
  MountPoint(Site& site, const Config& entry);

  const Site& site() const { return site_; }
  /// Empty, or with a slash at its start and none at its end.
  const std::string& prefix() const { return prefix_; }
  /// `path` is whole, with the prefix. An `operation` from describe_operation() goes into the OpenAPI
  /// document. `serve` gets only requests that meet the mount's `auth`, or the endpoint's `own` if it has
  /// one. Throws ERR_HTTP_ROUTE_INVALID.
  void add(std::string_view method, std::string_view path, Serve serve, const Value& operation = {},
           const std::optional<Requirement>& own = {});

 private:
  Site& site_;
  std::string prefix_;
  Requirement requirement_;
  Logger log_;
};

/// What the controller of a Telo.Mount implements, to be mounted on a Server.
class Mount {
 public:
  /// May be called for several prefixes and servers.
  virtual void attach(MountPoint& point) const = 0;

 protected:
  ~Mount() = default;
};

class Site {
 public:
  /// From a Server's fields.
  explicit Site(ResourceContext& ctx);

  /// The server's handler.
  void serve(http::Exchange& exchange) const;
  void answer_not_found(Visit& visit) const;

  const Logger& log() const { return log_; }
  const BodyParsers& body_parsers() const { return body_parsers_; }
  const ProxyTrust& proxy_trust() const { return proxy_trust_; }
  const std::optional<OpenApi>& openapi() const { return openapi_; }

 private:
  friend class MountPoint;
  struct Endpoint {
    Serve serve;
    Requirement requirement;
    /// As the access log gives it.
    std::string route;
    Logger log;
    RequestMeters meters;
  };

  const Endpoint* find_endpoint(Visit& visit) const;
  void serve_endpoint(const Endpoint& endpoint, Visit& visit) const;
  void answer_failure(Visit& visit, const std::exception_ptr& failure) const;

  Logger log_;
  BodyParsers body_parsers_;
  ProxyTrust proxy_trust_;
  std::optional<Cors> cors_;
  std::optional<OpenApi> openapi_;
  std::optional<Route> not_found_;
  Router router_;
  std::vector<Endpoint> endpoints_;
  RequestMeters without_route_{"any", "none"};
};

}  // namespace ebb::modules::http_server

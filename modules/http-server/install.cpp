// The controllers of Server and Api, and the check of routes' paths.
#include <memory>

#include "http/server.hpp"
#include "kernel/modules.hpp"
#include "modules/http-server/auth/api_key.hpp"
#include "modules/http-server/auth/jwt.hpp"
#include "modules/http-server/reference.hpp"
#include "modules/http-server/site.hpp"
#include "modules/http-server/static_files.hpp"

namespace ebb::modules::http_server {
namespace {

class Server final : public Controller {
 public:
  explicit Server(ResourceContext& ctx)
      : site_{ctx},
        options_{.host = ctx.config()["host"].text(),
                 .port = static_cast<std::uint16_t>(ctx.config()["port"].integer()),
                 .log = ctx.log()},
        base_url_{
            ctx.config()["baseUrl"].text("http://" + options_.host + ':' + std::to_string(options_.port))} {}

  Chain run(ResourceContext& ctx) override {
    return ctx.effect("hold", [&ctx] { return Done{ctx.acquire_hold()}; })
        .effect("listen", [this, &ctx] { return listen(ctx); })
        .effect("announce", [this, &ctx] {
          ctx.emit(ctx.name() + ".Listening",
                   Map{{"port", options_.port}, {"host", options_.host}, {"baseUrl", base_url_}});
        });
  }

 private:
  Done<> listen(ResourceContext& ctx) const {
    auto server =
        std::make_shared<http::Server>(options_, [this](http::Exchange& exchange) { site_.serve(exchange); });
    log_event("Listening", "http.server.started");
    return {[this, &ctx, server] {
      server->stop(ctx.grace());
      log_event("Stopped listening", "http.server.stopped");
    }};
  }

  void log_event(std::string_view message, std::string_view event) const {
    options_.log.info(message, {{"event_name", event},
                                {"server.address", options_.host},
                                {"server.port", options_.port},
                                {"url.scheme", "http"}});
  }

  Site site_;
  http::ServerOptions options_;
  std::string base_url_;
};

class Api final : public Controller, public Mount {
 public:
  explicit Api(ResourceContext& ctx) {
    for (const Config& route : ctx.config()["routes"].items()) {
      entries_.push_back({route["request"]["method"].text(), route["request"]["path"].text(),
                          describe_operation(route), Route{route, route["handler"]},
                          route["auth"] ? std::optional{Requirement{route["auth"]}} : std::nullopt});
    }
  }

  void attach(MountPoint& point) const override {
    for (const Entry& entry : entries_) {
      // The path `/` is the prefix itself, not the prefix and a slash.
      const bool is_prefix = entry.path == "/" && !point.prefix().empty();
      point.add(
          entry.method, is_prefix ? point.prefix() : point.prefix() + entry.path,
          [&entry](Visit& visit) { entry.route.serve(visit); }, entry.operation, entry.requirement);
    }
  }

 private:
  struct Entry {
    std::string method;
    std::string path;
    Value operation;
    Route route;
    /// In place of the mount's.
    std::optional<Requirement> requirement;
  };

  std::vector<Entry> entries_;
};

void check_route(const manifest::Node& request, Router& earlier, manifest::Diagnostics& diagnostics) {
  const manifest::Node* path = request.find("path");
  const manifest::Node* method = request.find("method");
  if (path && path->is_string() && !path->text().empty() && method && method->is_string()) {
    try {
      if (!earlier.add(method->text(), PathPattern::parse(path->text()), 0)) {
        diagnostics
            .error("ERR_HTTP_ROUTE_INVALID", path->position, "An earlier route matches the same requests.")
            .with_help("Change the method or the path of one of them.");
      }
    } catch (const Error& error) {
      diagnostics.error(error.code(), path->position, error.message());
    }
  }
  for (const std::string part : {"query", "body", "headers"}) {
    if (const manifest::Node* misplaced = request.find(part)) {
      diagnostics
          .warning("HTTP_MATCHER_NOT_ENFORCED", misplaced->key_position,
                   "`request." + part + "` neither selects nor validates requests.")
          .with_help("Write a JSON Schema under `request.schema." + part + "`.");
    }
  }
}

void check_routes(const manifest::Graph& graph, manifest::Diagnostics& diagnostics) {
  for (const manifest::Resource* resource : graph.resources) {
    const manifest::Node* routes = resource->config->find("routes");
    if (!routes || resource->kind->canonical_name != "HttpServer.Api") continue;
    Router earlier;
    for (const manifest::Node* route : routes->children) {
      if (const manifest::Node* request = route->find("request")) check_route(*request, earlier, diagnostics);
    }
  }
}

}  // namespace

void install(kernel::Modules& modules) {
  modules.add_controller<Server>("http-server/Server");
  modules.add_controller<Api>("http-server/Api");
  modules.add_controller<Reference>("http-server/Reference");
  modules.add_controller<StaticFiles>("http-server/Static");
  modules.add_controller<ApiKey>("http-server/ApiKey");
  modules.add_controller<Jwt>("http-server/Jwt");
  modules.add_check(check_routes);
}

}  // namespace ebb::modules::http_server

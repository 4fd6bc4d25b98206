// The controllers of Server and Api.
#include <memory>

#include "http/server.hpp"
#include "kernel/modules.hpp"
#include "modules/http-server/auth/api_key.hpp"
#include "modules/http-server/auth/jwt.hpp"
#include "modules/http-server/checks.hpp"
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

}  // namespace

void install(kernel::Modules& modules) {
  modules.add_controller<Server>("http-server/Server");
  modules.add_controller<Api>("http-server/Api");
  modules.add_controller<Reference>("http-server/Reference");
  modules.add_controller<StaticFiles>("http-server/Static");
  modules.add_controller<ApiKey>("http-server/ApiKey");
  modules.add_controller<Jwt>("http-server/Jwt");
  modules.add_check(check_routes);
  modules.add_check(check_guards);
}

}  // namespace ebb::modules::http_server

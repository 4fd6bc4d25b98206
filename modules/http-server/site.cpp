#include "modules/http-server/site.hpp"

#include <fmt/format.h>

#include "context/log_config.hpp"
#include "context/span.hpp"
#include "kernel/failure.hpp"
#include "modules/http-dispatch/error_body.hpp"
#include "modules/http-server/access_log.hpp"

namespace ebb::modules::http_server {
namespace {

std::string normal_prefix(std::string path) {
  while (path.ends_with('/')) path.pop_back();
  return path.empty() || path.starts_with('/') ? path : '/' + path;
}

InvokeContext inbound_context(const Visit& visit) {
  InvokeContext context = ResourceContext::root_context(visit.cancellation());
  const std::optional<Trace> caller = Trace::parse(visit.request().headers["traceparent"]);
  return caller ? context.with_trace(caller->child()) : context;
}

bool is_preflight(const http::RequestHead& request) {
  return request.method == "OPTIONS" && request.headers.find("access-control-request-method");
}

/// The route's pattern stands for the path, which may be personal.
void describe_request(telemetry::Span& span, const Visit& visit, std::string_view route) {
  const std::string_view method = visit.request().method;
  span.rename(route.empty() ? "HTTP" : method, route);
  span.set("http.request.method", method);
  if (!route.empty()) span.set("http.route", route);
  span.set("http.response.status_code", visit.status());
  if (visit.status() >= 500) span.fail(std::to_string(visit.status()));
}

}  // namespace

MountPoint::MountPoint(Site& site, const Config& entry)
    : site_{site},
      prefix_{normal_prefix(entry["path"].text())},
      requirement_{entry["auth"]},
      log_{entry["logging"]["level"]
               ? site.log_.with_level(logging::level_named(entry["logging"]["level"].text()).value())
               : site.log_} {}

void MountPoint::add(std::string_view method, std::string_view path, Serve serve, const Value& operation,
                     const std::optional<Requirement>& own) {
  const Requirement& requirement = own ? *own : requirement_;
  const PathPattern pattern = PathPattern::parse(path);
  if (!site_.router_.add(method, pattern, site_.endpoints_.size())) {
    throw Error{"ERR_HTTP_ROUTE_INVALID",
                fmt::format("Two routes of this server match {} {}. Change the path of one, or of its mount.",
                            method, path)};
  }
  const std::string route = pattern.spell(":", "");
  site_.endpoints_.push_back({std::move(serve), requirement, route, log_, {std::string{method}, route}});
  if (site_.openapi_ && !operation.is_null()) site_.openapi_->add(method, pattern, operation, requirement);
}

Site::Site(ResourceContext& ctx)
    : log_{ctx.log()}, body_parsers_{ctx.config()["contentTypeParsers"]}, proxy_trust_{ctx.config()} {
  const Config& config = ctx.config();
  if (config["cors"]) cors_.emplace(config["cors"]);
  if (config["openapi"]) openapi_.emplace(config);
  if (const Config fallback = config["notFoundHandler"]) not_found_.emplace(fallback, fallback["invoke"]);
  if (openapi_ && !config["cors"]["hideOptionsRoute"].flag(true)) {
    openapi_->add("OPTIONS", PathPattern::parse("*"), describe_operation({}), Requirement{{}});
  }

  for (const Config& entry : config["mounts"].items()) {
    MountPoint point{*this, entry};
    if (entry["when"].flag(true)) {
      entry["mount"].ref().as<Mount>().attach(point);
    } else {
      log_.debug("A mount is left out by its `when`",
                 {{"event_name", "http.server.mount.excluded"}, {"http.route", entry["path"].text("/")}});
    }
  }
}

void Site::serve(http::Exchange& exchange) const {
  Visit visit{*this, exchange};
  const ContextScope scope{inbound_context(visit)};
  telemetry::Span span{"HTTP", {}, {.kind = telemetry::SpanKind::Server}};
  AccessLog access{visit, log_};
  const Endpoint* endpoint = nullptr;
  try {
    if (!cors_ || !cors_->intercept(visit)) {
      endpoint = find_endpoint(visit);
      if (endpoint) access.set_route(endpoint->route, endpoint->log);
      access.record_start();
      endpoint ? serve_endpoint(*endpoint, visit) : answer_not_found(visit);
    }
  } catch (...) {
    answer_failure(visit, std::current_exception());
  }
  access.record_end();
  if (span) describe_request(span, visit, endpoint ? endpoint->route : "");
  (endpoint ? endpoint->meters : without_route_).count(visit.status(), access.started());
}

const Site::Endpoint* Site::find_endpoint(Visit& visit) const {
  const http::RequestHead& request = visit.request();
  std::optional<Router::Match> match = router_.find(request.method, request.path());
  if (!match && request.method == "HEAD") match = router_.find("GET", request.path());
  if (!match) return nullptr;
  visit.has_route = true;
  visit.parameters = std::move(match->parameters);
  return &endpoints_[match->endpoint];
}

void Site::serve_endpoint(const Endpoint& endpoint, Visit& visit) const {
  // A browser sends no credentials with a preflight. It passes, but does not reach what needs them.
  if (!endpoint.requirement.is_open() && cors_ && cors_->passes_preflights_on() &&
      is_preflight(visit.request())) {
    return visit.respond({});
  }
  endpoint.requirement.admit(visit);
  endpoint.serve(visit);
}

void Site::answer_not_found(Visit& visit) const {
  const http::RequestHead& request = visit.request();
  if (request.method == "OPTIONS" && cors_ && cors_->passes_preflights_on()) {
    visit.respond({});
  } else if (not_found_) {
    not_found_->serve(visit);
  } else {
    body_parsers_.parse(visit);  // Telo reports a malformed body ahead of a missing route
    const std::string message = fmt::format("Route {}:{} not found", request.method, request.target);
    visit.respond(http_dispatch::json_response(
        404, Map{{"message", message}, {"error", "Not Found"}, {"statusCode", 404}}));
  }
}

// After a response has begun there is nothing more to send: the server cuts the connection.
void Site::answer_failure(Visit& visit, const std::exception_ptr& failure) const {
  http::Response response;
  try {
    std::rethrow_exception(failure);
  } catch (const InvalidRequest& invalid) {
    response = invalid.response;
  } catch (const http::Refusal& refusal) {
    response = refusal.response();
  } catch (...) {
    const Error error = Error::from(failure);
    if (error.code() == kCancelledCode) {
      const bool server_stops =
          visit.cancellation().is_cancelled() && visit.cancellation().reason() != http::kClientGone;
      response.status = server_stops ? 503 : 499;
    } else {
      log_.error(visit.status() == 0 ? "A request failed" : "A response failed after it had begun", error);
      const bool has_code = kernel::visible_code(error) != "INTERNAL_ERROR";
      response = http::Refusal{500, http_dispatch::kWithheldMessage, has_code ? error.code() : ""}.response();
    }
  }
  if (visit.status() == 0) visit.respond(std::move(response));
}

}  // namespace ebb::modules::http_server

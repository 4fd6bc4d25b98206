#include "modules/http-server/checks.hpp"

#include <algorithm>

#include "manifest/fields.hpp"
#include "modules/http-server/router.hpp"

namespace ebb::modules::http_server {
namespace {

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

void refuse_guards_in(const manifest::Node& fields, manifest::Diagnostics& diagnostics) {
  for (const std::string name : {"auth", "signature"}) {
    const manifest::Node* guard = fields.find(name);
    if (!guard || std::ranges::count(manifest::property_names(*fields.field), name) > 0) continue;
    diagnostics.error("HTTP_GUARD_MISPLACED", guard->key_position, "`" + name + "` guards nothing here.")
        .with_help(name == "auth" ? "Write it on an entry of the server's `mounts`, or on a route."
                                  : "Write it on a route.");
  }
}

}  // namespace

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

void check_guards(const manifest::Graph& graph, manifest::Diagnostics& diagnostics) {
  for (const manifest::Resource* resource : graph.resources) {
    const manifest::Kind& kind = *resource->kind;
    // A template may read a field that its schema does not name.
    if (kind.capability == manifest::Capability::Mount && !kind.body) {
      refuse_guards_in(*resource->config, diagnostics);
    } else if (kind.canonical_name == "HttpServer.Server") {
      refuse_guards_in(*resource->config, diagnostics);
      if (const auto* fallback = resource->config->find("notFoundHandler"))
        refuse_guards_in(*fallback, diagnostics);
    }
  }
}

}  // namespace ebb::modules::http_server

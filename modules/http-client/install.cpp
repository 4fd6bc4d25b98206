// The controllers of Client and Request.
#include <memory>
#include <utility>
#include <vector>

#include "kernel/modules.hpp"
#include "modules/http-client/call.hpp"

namespace ebb::modules::http_client {
namespace {

Chain keep_connections(ResourceContext& ctx, http::Client& connections) {
  return ctx.effect("keep connections open", [&] { return Done{[&] { connections.close_idle(); }}; });
}

class Client final : public Controller {
 public:
  explicit Client(ResourceContext& ctx) {
    const Config& config = ctx.config();
    settings_.base_url = config["baseUrl"].text();
    settings_.credential = config["credential"].ref();
    settings_.follows_redirects = config["followRedirects"].flag(true);
    set_headers(settings_.headers, config["headers"].value());
    settings_.override_with(config);
    for (const char* field :
         {"baseUrl", "headers", "timeout", "followRedirects", "throwOnHttpError", "retry"}) {
      if (config[field]) snapshot_.set(field, config[field].value());
    }
  }

  Chain init(ResourceContext& ctx) override { return keep_connections(ctx, connections_); }
  Value provide(ResourceContext&) override { return snapshot_; }
  Map snapshot() const override { return snapshot_; }

  const Settings& settings() const { return settings_; }
  http::Client& connections() { return connections_; }

 private:
  Settings settings_;
  Map snapshot_{{"baseUrl", ""}, {"headers", Map{}}};
  http::Client connections_;
};

bool is_success_by_default(int status) { return status < 400; }

bool is_retryable_by_default(int status) {
  return status == 408 || status == 429 || status == 500 || (status >= 502 && status <= 504);
}

class Request final : public Controller {
 public:
  explicit Request(ResourceContext& ctx)
      : rules_{.is_success = {ctx.config()["success"], is_success_by_default},
               .is_retryable = {ctx.config()["retryOn"], is_retryable_by_default},
               .log = ctx.log()},
        response_type_{ctx.config()["mode"].text() == "stream" ? "stream" : "json"} {
    const Config& config = ctx.config();
    if (const Ref shared = config["client"].ref()) {
      rules_.settings = shared.as<Client>().settings();
      connections_ = &shared.as<Client>().connections();
    }
    rules_.settings.override_with(config);
    for (const char* name : {"url", "method", "query", "headers", "body", "bodyEncoding", "responseType"}) {
      const Config field = config["inputs"][name] ? config["inputs"][name] : config[name];
      if (field) own_parameters_.emplace_back(name, field.formula({"inputs"}));
    }
  }

  Chain init(ResourceContext& ctx) override { return keep_connections(ctx, own_connections_); }

  Value invoke(ResourceContext&, const Value& inputs) override {
    Map parameters = inputs.is_null() ? Map{} : inputs.as_map();
    for (const auto& [name, formula] : own_parameters_) {
      if (!parameters.contains(name)) parameters.set(name, formula(inputs));
    }
    if (!parameters.contains("responseType")) parameters.set("responseType", response_type_);
    return Call{rules_, *connections_, inputs, parameters}.perform();
  }

 private:
  CallRules rules_;
  Value response_type_;
  std::vector<std::pair<std::string_view, Formula>> own_parameters_;
  http::Client own_connections_;
  http::Client* connections_ = &own_connections_;
};

}  // namespace

void install(kernel::Modules& modules) {
  modules.add_controller<Client>("http-client/Client");
  modules.add_controller<Request>("http-client/Request");
}

}  // namespace ebb::modules::http_client

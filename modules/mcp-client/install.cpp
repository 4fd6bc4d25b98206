// The module's kinds: the clients read their fields, and the other two shape a client's results.
#include <fmt/format.h>

#include "kernel/host.hpp"
#include "mcp/revisions.hpp"
#include "modules/mcp-client/client.hpp"
#include "modules/mcp-client/error_output.hpp"

namespace ebb::modules::mcp_client {
namespace {

constexpr std::chrono::seconds kGraceOverHttp{1};

Value client_info_of(const Config& config) {
  if (config["clientInfo"]) return config["clientInfo"].value();
  return Map{{"name", "ebb"}, {"version", EBB_VERSION}};
}

class HttpClient final : public Controller {
 public:
  explicit HttpClient(ResourceContext& ctx)
      : url_{url_of(ctx.config()["url"])},
        provider_{ctx.config()["sessionProvider"].ref()},
        revision_{revision_of(ctx.config())},
        client_{route_of(ctx),
                {client_info_of(ctx.config()), revision_, static_cast<bool>(provider_)},
                provider_} {}

  Chain init(ResourceContext& ctx) override {
    return ctx.effect("keep a session with the MCP server",
                      [this] { return Done{[this] { client_.stop(); }}; });
  }

  Value invoke(ResourceContext&, const Value& inputs) override { return client_.invoke(inputs); }

  Map snapshot() const override {
    return {{"url", url_.redacted()},
            {"sessionProviderName", provider_ ? Value{provider_.name()} : Value{}},
            {"protocolVersion", revision_.empty() ? Value{} : Value{revision_}}};
  }

 private:
  static http::Url url_of(const Config& field) {
    const std::string text = field.text();
    try {
      return http::Url::parse(text);
    } catch (const Error& error) {
      throw field.invalid(error.message());
    }
  }

  static std::string revision_of(const Config& config) {
    const Config field = config["protocolVersion"];
    std::string revision = field.text();
    if (revision.empty() || mcp::is_legacy_revision(revision)) return revision;
    if (revision != mcp::kModernRevision) {
      throw field.invalid(
          fmt::format("must be one of {}, {}", mcp::kModernRevision, fmt::join(mcp::kLegacyRevisions, ", ")));
    }
    if (config["sessionProvider"])
      throw field.invalid("has no sessions, so it cannot go with a `sessionProvider`");
    return revision;
  }

  Route route_of(ResourceContext& ctx) const {
    http::Headers headers;
    for (const Config& header : ctx.config()["headers"].items()) headers.set(header.key(), header.text());
    // No handshake tells the link.
    if (provider_ && !revision_.empty()) headers.set(mcp::header::kProtocolVersion, revision_);
    const auto open_link = [url = url_, headers](mcp::Listener listener) {
      return mcp::link_to_url(url, headers, std::move(listener));
    };
    return {.open_link = open_link,
            .log = ctx.log(),
            .timeout = ctx.config()["timeoutMs"].duration(),
            .grace = kGraceOverHttp};
  }

  http::Url url_;
  Ref provider_;
  std::string revision_;
  Client client_;
};

class StdioClient final : public Controller {
 public:
  explicit StdioClient(ResourceContext& ctx)
      : command_{command_of(ctx)},
        client_{{.home = home_,
                 .open_link = [this](mcp::Listener listener) { return start_server(std::move(listener)); },
                 .log = ctx.log(),
                 .timeout = ctx.config()["timeoutMs"].duration(),
                 .grace = std::chrono::milliseconds{ctx.config()["shutdownGraceMs"].integer()}},
                {client_info_of(ctx.config())}} {}

  Chain init(ResourceContext& ctx) override {
    return ctx
        .effect("log what the MCP server prints",
                [this, &ctx] {
                  home_.run([&] { errors_.emplace(ctx.log()); });
                  return Done{[this] { home_.run([this] { errors_.reset(); }); }};
                })
        .effect("run the MCP server", [this, &ctx] {
          connect();
          ctx.log().info("The MCP server has started", {{"process.command", command_.name}});
          return Done{[this] { client_.stop(); }};
        });
  }

  Value invoke(ResourceContext&, const Value& inputs) override { return client_.invoke(inputs); }

  Map snapshot() const override {
    List arguments;
    for (const std::string& argument : command_.arguments) arguments.push_back(argument);
    return {{"command", command_.name}, {"argv", std::move(arguments)}};
  }

 private:
  /// Without its program, which is looked for at each start.
  static io::Command command_of(ResourceContext& ctx) {
    const Config& config = ctx.config();
    io::Command command;
    command.name = config["command"].text();
    for (const Config& argument : config["args"].items()) command.arguments.push_back(argument.text());
    command.environment = kernel::Host::of(ctx).environment();
    for (const Config& variable : config["env"].items())
      command.environment[variable.key()] = variable.text();
    return command;
  }

  std::unique_ptr<mcp::Link> start_server(mcp::Listener listener) const {
    io::Command command = command_;
    const auto path = command.environment.find("PATH");
    const auto program =
        io::find_program(command.name, path == command.environment.end() ? "/usr/bin:/bin" : path->second);
    if (!program) {
      throw Error{
          mcp::kTransportError,
          fmt::format("Cannot start the MCP server: '{}' is no program that can be found", command.name)};
    }
    command.program = *program;
    try {
      return mcp::link_to_child(std::move(command), errors_->childs_end(), std::move(listener));
    } catch (const std::exception& failure) {
      throw Error{mcp::kTransportError, failure.what()};
    }
  }

  // A server that cannot start has usually said why.
  void connect() {
    try {
      client_.connect();
    } catch (const Error& error) {
      std::string printed;
      home_.run([&] { printed = errors_->finish(); });
      throw Error{error.code(), printed.empty()
                                    ? error.message()
                                    : fmt::format("{}. It printed:\n{}", error.message(), printed)};
    }
  }

  HomeLoop home_;
  io::Command command_;
  std::optional<ErrorOutput> errors_;
  Client client_;
};

class ToolsCall final : public Controller {
 public:
  explicit ToolsCall(ResourceContext& ctx) : client_{ctx.config()["client"].ref()} {}

  Value invoke(ResourceContext&, const Value& inputs) override {
    const Value arguments = inputs["arguments"].is_null() ? Map{} : inputs["arguments"];
    const Value result = client_.invoke(
        Map{{"method", "tools/call"}, {"params", Map{{"name", inputs["name"]}, {"arguments", arguments}}}});
    require_tool_success(inputs["name"], result);
    Map output{{"content", result["content"].is_null() ? List{} : result["content"]}};
    if (const Value* structured = result.as_map().find("structuredContent"))
      output.set("structuredContent", *structured);
    return output;
  }

 private:
  Ref client_;
};

class ToolsList final : public Controller {
 public:
  explicit ToolsList(ResourceContext& ctx) : client_{ctx.config()["client"].ref()} {}

  Value invoke(ResourceContext&, const Value&) override {
    return Map{{"tools", client_.invoke(Map{{"method", "tools/list"}, {"params", Map{}}})["tools"]}};
  }

 private:
  Ref client_;
};

}  // namespace

void install(kernel::Modules& modules) {
  modules.add_controller<HttpClient>("mcp-client/HttpClient");
  modules.add_controller<StdioClient>("mcp-client/StdioClient");
  modules.add_controller<ToolsCall>("mcp-client/ToolsCall");
  modules.add_controller<ToolsList>("mcp-client/ToolsList");
}

}  // namespace ebb::modules::mcp_client

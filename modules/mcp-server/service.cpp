#include "modules/mcp-server/service.hpp"

#include "ebb/text.hpp"
#include "mcp/revisions.hpp"
#include "modules/http-dispatch/error_body.hpp"
#include "modules/mcp-server/header_checks.hpp"

namespace ebb::modules::mcp_server {
namespace {

/// MCP allows no more in one answer.
constexpr std::size_t kMostCompletions = 100;

List supported_revisions() {
  List revisions{mcp::kModernRevision};
  for (const std::string_view revision : mcp::kLegacyRevisions) revisions.push_back(revision);
  return revisions;
}

/// Of its transport's context, a call keeps only the trace, and that only if it brings none of its own.
InvokeContext context_of(const Call& call) {
  const Value& header = call.meta()["traceparent"];
  const std::optional<Trace> caller = header.is_string() ? Trace::parse(header.as_string()) : std::nullopt;
  return ResourceContext::root_context(call.cancellation)
      .with_trace(caller.value_or(InvokeContext::current().trace()));
}

bool is_cacheable(std::string_view method) {
  return method.ends_with("/list") || method == "resources/read" || method == "server/discover";
}

}  // namespace

Service::Service(ResourceContext& ctx)
    : log_{ctx.log()},
      server_info_{ctx.config()["serverInfo"].value()},
      instructions_{ctx.config()["instructions"].value()},
      tools_{ctx.config()["tools"]},
      resources_{ctx.config()["resources"]},
      prompts_{ctx.config()["prompts"]} {
  const List tools = tools_.listings();
  const mcp::Message usable = mirrored_headers_.learn(mcp::Message::answer(0, Map{{"tools", tools}}), log_);
  if (usable.result()["tools"] != tools) {
    throw ctx.config()["tools"].invalid(
        "a tool has an invalid `x-mcp-header`, which the warning above names");
  }
}

bool Service::reads_session() const {
  return tools_.reads_session() || resources_.reads_session() || prompts_.reads_session();
}

std::optional<Reply> Service::answer(const Call& call) const {
  const ContextScope scope{context_of(call)};
  Reply reply = reply_to(call);
  if (call.cancellation.is_cancelled()) return std::nullopt;
  return reply;
}

Reply Service::reply_to(const Call& call) const {
  const Value& id = call.message.id();
  try {
    if (!call.is_modern) return {mcp::Message::answer(id, dispatch(call))};
    check_modern_request(call);
    return {mcp::Message::answer(id, as_modern_result(call, dispatch(call)))};
  } catch (const Rejection& rejection) {
    return Reply::rejecting(id, rejection);
  } catch (...) {
    const Error error = Error::from(std::current_exception());
    if (error.code() != kCancelledCode) log_.error("A request failed", error);
    // Only from a handler can something come that is not data.
    const std::string_view caution = error.code() == "ERR_NOT_SERIALIZABLE" ? kWorkIsDone : "";
    return Reply::rejecting(
        id, Rejection{{mcp::kInternalError, fmt::format("{}{}", caution, http_dispatch::kWithheldMessage)}});
  }
}

void Service::check_modern_request(const Call& call) const {
  const Value& revision = call.meta()[mcp::meta::kProtocolVersion];
  if (!revision.is_string() || !call.meta()[mcp::meta::kClientCapabilities].is_map()) {
    throw Rejection{
        {rpc::kInvalidParams, fmt::format("`params._meta` must have {} and {}", mcp::meta::kProtocolVersion,
                                          mcp::meta::kClientCapabilities)},
        400};
  }
  if (call.headers) require_header(*call.headers, mcp::header::kProtocolVersion, revision.as_string());
  if (revision != mcp::kModernRevision) {
    throw Rejection{{mcp::kUnsupportedRevision, "Unsupported protocol version",
                     Map{{"supported", supported_revisions()}, {"requested", revision}}},
                    400};
  }
  if (!call.headers) return;
  require_header(*call.headers, mcp::header::kMethod, call.message.method().as_string());
  require_headers(*call.headers, mirrored_headers_.of(call.message));
}

Map Service::dispatch(const Call& call) const {
  const std::string_view method = call.message.method().as_string();
  const Value& name = call.params()["name"];
  if (method == "tools/call") {
    if (const Tool* tool = tools_.find(name)) return tool->call(call);
    throw Rejection::invalid_params("Unknown tool: " + to_text(name));
  }
  if (method == "tools/list") return {{"tools", tools_.listings()}};
  if (!resources_.entries().empty()) {
    const auto is_template = std::mem_fn(&Resource::is_template);
    if (method == "resources/read") return Resource::read_from(resources_, call);
    if (method == "resources/list") return {{"resources", resources_.listings(std::not_fn(is_template))}};
    if (method == "resources/templates/list")
      return {{"resourceTemplates", resources_.listings(is_template)}};
  }
  if (!prompts_.entries().empty()) {
    if (method == "prompts/get") return prompt_named(name).get(call);
    if (method == "prompts/list") return {{"prompts", prompts_.listings()}};
    if (method == "completion/complete") return complete(call);
  }
  if (method == "server/discover") {
    Map result = introduction();
    result.set("supportedVersions", supported_revisions());
    return result;
  }
  if (!call.is_modern && method == "initialize") return initialize(call);
  if (!call.is_modern && method == "ping") return {};
  throw Rejection{{rpc::kMethodNotFound, fmt::format("Method not found: {}", method)},
                  call.is_modern ? 404 : 200};
}

Map Service::introduction() const {
  Map capabilities{{"tools", Map{}}};
  if (!resources_.entries().empty()) capabilities.set("resources", Map{});
  if (!prompts_.entries().empty()) {
    capabilities.set("prompts", Map{});
    capabilities.set("completions", Map{});
  }
  Map result{{"capabilities", std::move(capabilities)}};
  if (!instructions_.is_null()) result.set("instructions", instructions_);
  return result;
}

Map Service::initialize(const Call& call) const {
  call.session.introduce(client_of(call.params()["clientInfo"], call.params()["capabilities"]));
  const Value& wanted = call.params()["protocolVersion"];
  Map result = introduction();
  result.set("protocolVersion",
             mcp::is_legacy_revision(to_text(wanted)) ? wanted : mcp::kLatestLegacyRevision);
  result.set("serverInfo", server_info_);
  return result;
}

Map Service::complete(const Call& call) const {
  const Value& ref = call.params()["ref"];
  const Value& argument = call.params()["argument"];
  const List matches = ref["type"] == "ref/prompt"
                           ? prompt_named(ref["name"]).suggest(argument["name"], to_text(argument["value"]))
                           : List{};
  List values;
  for (std::size_t i = 0; i < std::min(matches.size(), kMostCompletions); ++i) values.push_back(matches[i]);
  return {{"completion",
           Map{{"values", values}, {"total", matches.size()}, {"hasMore", values.size() < matches.size()}}}};
}

const Prompt& Service::prompt_named(const Value& name) const {
  if (const Prompt* prompt = prompts_.find(name)) return *prompt;
  throw Rejection::invalid_params("Unknown prompt: " + to_text(name));
}

Map Service::as_modern_result(const Call& call, Map result) const {
  const auto set_unless_given = [&result](std::string_view name, Value value) {
    if (!result.contains(name)) result.set(name, std::move(value));
  };
  if (is_cacheable(call.message.method().as_string()) && !result.contains("inputRequests")) {
    // The next request may reach another deploy.
    set_unless_given("ttlMs", 0);
    set_unless_given("cacheScope", "private");
  }
  set_unless_given("resultType", "complete");
  const Value* given = result.find("_meta");
  Map meta = given && given->is_map() ? given->as_map() : Map{};
  meta.set(mcp::meta::kServerInfo, server_info_);
  result.set("_meta", std::move(meta));
  return result;
}

}  // namespace ebb::modules::mcp_server

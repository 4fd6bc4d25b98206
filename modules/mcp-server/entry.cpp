#include "modules/mcp-server/entry.hpp"

#include <fmt/format.h>

#include "context/span.hpp"
#include "kernel/failure.hpp"
#include "mcp/revisions.hpp"
#include "modules/http-dispatch/error_body.hpp"
#include "modules/mcp-server/progress.hpp"
#include "modules/mcp-server/rejection.hpp"

namespace ebb::modules::mcp_server {
namespace {

/// `{code, message, data?}`, with no more than the caller of a route would be told.
Map shown_to_client(const Error& error) {
  return parse_json(http_dispatch::error_body(kernel::describe_failure(error)))["error"].as_map();
}

/// A model that takes an error for a plain failure calls again.
std::string_view caution_for(const Error& error, bool has_handler_returned) {
  if (has_handler_returned) return kWorkIsDone;
  return error.in_doubt() ? "The call may have taken effect, though it ended in an error. " : "";
}

Value session_of(const Call& call) {
  const Client client = call.client();
  return Map{{"id", call.session.id()}, {"clientInfo", client.info}, {"capabilities", client.capabilities}};
}

}  // namespace

Entry::Entry(const Config& entry, Logger log, std::string key, Value listing)
    : key_{std::move(key)},
      listing_{std::move(listing)},
      name_{entry["name"].text()},
      log_{std::move(log)},
      questions_{entry["ask"]},
      inputs_{entry["inputs"].formula({"request"})},
      handler_{entry["handler"].ref()},
      result_{entry["result"].formula({"result", "request"})},
      reads_session_{questions_.reads_session() || inputs_.reads("request", "session") ||
                     result_.reads("request", "session")} {
  for (const Config& item : entry["catches"].items()) {
    const Names names{"error", "request"};
    const Catch& added = catches_.emplace_back(
        Catch{item["code"].text(), item["when"].formula(names), item["error"].formula(names)});
    reads_session_ |= added.when.reads("request", "session") || added.error.reads("request", "session");
  }
}

Map Entry::respond(const Call& call, Map request, const Finish& finish) const {
  telemetry::Span span{call.message.method().as_string(), name_};
  const ProgressListener progress{call};
  request.set("name", name_);
  request.set("meta", call.meta().is_map() ? call.meta() : Map{});
  request.set("progress", progress.address());
  if (reads_session_) request.set("session", session_of(call));
  bool has_handler_returned = false;
  try {
    if (std::optional<Map> interim = questions_.gather_answers(call, request)) return *std::move(interim);
    const Value whole = std::move(request);
    const Value returned = call_handler(call, whole);
    has_handler_returned = true;
    return finish(result_(returned, whole));
  } catch (const Error& error) {
    if (error.code() == kCancelledCode && call.cancellation.is_cancelled()) throw;
    span.fail(std::current_exception());
    log_failure(error);
    Map shown = shown_to_client(error);
    const std::string message =
        fmt::format("{}{}", caution_for(error, has_handler_returned), shown.find("message")->as_string());
    shown.erase("message");
    throw Rejection{{mcp::kInternalError, message, shown}};
  }
}

Value Entry::call_handler(const Call& call, const Value& request) const {
  const Value inputs = inputs_(request);
  try {
    return handler_.invoke(inputs);
  } catch (const Error& error) {
    if (call.cancellation.is_cancelled()) throw;
    Map shown = shown_to_client(error);
    if (!shown.contains("data")) shown.set("data", nullptr);
    const Value failure = std::move(shown);
    for (const Catch& entry : catches_) {
      const bool has_code = entry.code.empty() || failure["code"] == entry.code;
      if (!has_code || !entry.when.permits(failure, request)) continue;
      if (failure["code"] == "INTERNAL_ERROR") log_failure(error);
      throw Rejection{rpc::Fault::from(parse_json(redact_secrets(to_json(entry.error(failure, request)))))};
    }
    throw;
  }
}

void Entry::log_failure(const Error& error) const {
  log_.error("A request failed", error, {{"mcp.entry", name_}});
}

Map listed_fields(const Config& entry, std::initializer_list<std::string_view> names) {
  Map fields;
  for (const std::string_view name : names) {
    if (entry[name]) fields.set(name, entry[name].value());
  }
  return fields;
}

}  // namespace ebb::modules::mcp_server

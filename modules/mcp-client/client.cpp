#include "modules/mcp-client/client.hpp"

#include <fmt/format.h>

#include "context/reporting.hpp"
#include "value/text.hpp"

namespace ebb::modules::mcp_client {
namespace {

constexpr int kMostPages = 1000;
constexpr int kMostRounds = 10;
constexpr std::size_t kLongestQuote = 500;

Error protocol_error(std::string_view fault) {
  return {mcp::kProtocolError, fmt::format("The MCP server {}", fault)};
}

std::string text_in(const Value& content) {
  std::string text;
  for (const Value& block : content.is_list() ? content.as_list() : List{}) {
    if (block["text"].is_string()) text.append(text.empty() ? "" : " ").append(block["text"].as_string());
  }
  // Censored first, or the cut could leave half of a secret.
  return text.empty() ? "it gave no reason" : std::string{cut_utf8(redact_secrets(text), kLongestQuote)};
}

/// The server behind a URL may have been replaced.
bool may_be_of_other_era(const Error& error, const Session& session) {
  if (!session.is_modern()) return error.code() == mcp::kSessionInvalid;
  return error.code() == kJsonRpcError ? !error.in_doubt() : error.data()["status"] == 400;
}

/// Ends an invocation. Its error is in doubt exactly if a tool may have run, whatever a handshake said.
[[noreturn]] void fail(const Error& error, bool tool_may_have_run) {
  const std::exception_ptr failure = std::make_exception_ptr(
      Error{error.code(), error.message(), {.data = error.data(), .in_doubt = tool_may_have_run}});
  const Value& pause = error.data()["retryAfterMs"];
  report_failure(failure, tool_may_have_run ? Mark::InDoubt : Mark::None,
                 pause.is_int() ? Evidence::Pause{pause.as_int()} : std::nullopt);
  std::rethrow_exception(failure);
}

}  // namespace

void require_tool_success(const Value& tool, const Value& result) {
  if (result["isError"] != true) return;
  Map data{{"content", result["content"]}};
  if (!result["structuredContent"].is_null()) data.set("structuredContent", result["structuredContent"]);
  throw Error{"ERR_MCP_TOOL_ERROR",
              fmt::format("The tool '{}' failed: {}", to_text(tool), text_in(result["content"])),
              {.data = std::move(data), .in_doubt = true}};
}

Client::Client(Route route, Session::Terms terms, Ref session_provider)
    : route_{std::move(route)}, terms_{std::move(terms)}, session_provider_{std::move(session_provider)} {}

// Every call of a tool counts as a change. That one only reads, or may be repeated, is just the server's
// word.
Value Client::invoke(const Value& inputs) {
  Exchange exchange{.method = inputs["method"].as_string()};
  const Map params = inputs["params"].is_null() ? Map{} : inputs["params"].as_map();
  const bool calls_tool = exchange.method == "tools/call";
  bool is_ready = false;
  try {
    if (session_provider_) exchange.session_id = session_provider_.provide()["sessionId"].as_string();
    exchange.session = session();
    is_ready = true;
    Value result = calls_tool || params.contains("cursor") ? complete(exchange, params)
                                                           : list_all_tools(exchange, params);
    // Otherwise an undo that failed would be recorded as done.
    if (calls_tool && InvokeContext::current().inside_change())
      require_tool_success(inputs["params"]["name"], result);
    report_answer(calls_tool ? Mark::Applied : Mark::None);
    return result;
  } catch (const Error& error) {
    fail(error, calls_tool && is_ready && (exchange.has_got_through || error.in_doubt()));
  }
}

void Client::stop() {
  const std::lock_guard lock{mutex_};
  is_stopped_ = true;
  if (session_) std::exchange(session_, nullptr)->close();
}

// Those who waited for a handshake share its failure, or each in turn would wait as long again.
std::shared_ptr<Session> Client::session() {
  const io::Deadline arrival = io::Clock::now();
  mutex_.lock(InvokeContext::current().cancellation());
  const std::lock_guard lock{mutex_, std::adopt_lock};
  if (is_stopped_) throw Error{mcp::kTransportError, "The MCP client has stopped"};
  if (session_ && session_->has_ended()) session_.reset();
  if (session_) return session_;
  if (failure_ && failed_at_ > arrival) throw Error{*failure_};
  try {
    session_ = std::make_shared<Session>(route_, terms_);
  } catch (const Error& error) {
    if (error.code() == kCancelledCode) throw;
    failure_ = error;
    failed_at_ = io::Clock::now();
    throw;
  }
  return session_;
}

void Client::forget(const std::shared_ptr<Session>& session) {
  const std::lock_guard lock{mutex_};
  if (session_ == session) session_.reset();
}

Value Client::list_all_tools(Exchange& exchange, Map params) {
  List tools;
  for (int pages = 0; pages < kMostPages && exchange.bytes_received <= mcp::kLongestMessage; ++pages) {
    const Value page = complete(exchange, params);
    if (!page["tools"].is_list()) throw protocol_error("answered tools/list without a list of tools");
    for (const Value& tool : page["tools"].as_list()) tools.push_back(tool);
    // Only a modern server may mean anything by an empty cursor.
    const Value& cursor = page["nextCursor"];
    if (!cursor.is_string() || (cursor == "" && !exchange.session->is_modern())) {
      Map whole = page.as_map();
      whole.erase("nextCursor");
      whole.set("tools", std::move(tools));
      return whole;
    }
    params.set("cursor", cursor);
  }
  throw protocol_error(fmt::format("lists its tools on more than {} pages or {} MiB, which is the limit",
                                   kMostPages, mcp::kLongestMessage >> 20));
}

// A modern server may hand back its state, and ask to be called again with it.
Value Client::complete(Exchange& exchange, Map params) {
  for (int round = 0; round < kMostRounds; ++round) {
    Value result = ask(exchange, params);
    const Value& type = result["resultType"];
    if (type.is_null() || type == "complete") return result;
    if (type != "input_required")
      throw protocol_error(fmt::format("gave a result of the type {}", to_json(type)));
    const Value& wanted = result["inputRequests"];
    if (!result["requestState"].is_string() || (wanted.is_map() && !wanted.as_map().empty())) {
      throw protocol_error("asks for input, and this client offers no elicitation, sampling or roots");
    }
    params.set("requestState", result["requestState"]);
  }
  throw protocol_error(fmt::format("has not finished after {} rounds, which is the limit", kMostRounds));
}

Value Client::ask(Exchange& exchange, const Map& params) {
  if (const auto& sending = InvokeContext::current().sending()) sending->evidence.count_requests();
  try {
    const mcp::Message answer = exchange.session->ask(exchange.method, params, exchange.session_id);
    if (exchange.session->is_denied_by(answer, exchange.session_id)) {
      // The session may have ended while the tool ran.
      throw Error{mcp::kSessionInvalid,
                  "The MCP server does not know the session",
                  {.in_doubt = !answer.is_refusal()}};
    }
    if (answer.error().is_map()) throw error_of(answer, exchange.method);
    exchange.has_got_through = true;
    exchange.bytes_received += answer.text().size();
    if (!answer.result().is_map()) throw protocol_error("gave a result that is not an object");
    return answer.result();
  } catch (const Error& error) {
    if (may_be_of_other_era(error, *exchange.session)) forget(exchange.session);
    throw;
  }
}

}  // namespace ebb::modules::mcp_client

#include "proxy/upstream.hpp"

#include <fmt/core.h>

#include "context/reporting.hpp"
#include "mcp/revisions.hpp"
#include "value/random.hpp"
#include "value/text.hpp"

namespace ebb::proxy {
namespace {

constexpr std::chrono::seconds kTimeForALateAnswer{1};
constexpr int kMostPagesOfTools = 1000;

}  // namespace

Upstream::Upstream(const Options& options, mcp::Listener client)
    : client_{std::move(client)}, own_prefix_{fmt::format("ebb-{}-", encode_hex(random_bytes(6)))} {
  is_greeted_.set();
  link_ = options.connect({.on_message = std::bind_front(&Upstream::receive, this),
                           .on_unanswered = std::bind_front(&Upstream::lose, this),
                           .on_end = [this](const std::string& why) {
                             has_ended_ = true;
                             client_.on_end(why);
                           }});
}

void Upstream::follow(const mcp::Message& request) { modern_revision_ = request.revision(); }

void Upstream::pass(const mcp::Message& message) {
  if (message.method() == "initialize" && message.is_request()) {
    greeting_ = message.id();
    is_greeted_.reset();
  }
  link_->send(message);
}

void Upstream::offer_cancellation(const mcp::Message& notification) {
  const auto found = awaited_.find(to_json(notification.params()["requestId"]));
  if (found != awaited_.end()) found->second->cancellation = notification;
}

mcp::Message Upstream::own_request(std::string_view method, Map params) {
  if (is_modern() && !params.contains("_meta")) {
    // With no capabilities, since nobody would answer what the server asked.
    params.set("_meta",
               Map{{mcp::meta::kProtocolVersion, modern_revision_}, {mcp::meta::kClientCapabilities, Map{}}});
  }
  return mcp::Message::request(own_prefix_ + std::to_string(++own_requests_), method, std::move(params));
}

mcp::Message Upstream::exchange(const mcp::Message& request, const CancellationToken& cancellation) {
  if (cancellation.is_cancelled()) throw_unsent({std::string{kCancelledCode}, cancellation.reason()});
  if (has_ended_) throw Error{mcp::kTransportError, "the server has gone, so the request was not sent"};
  Awaited awaited;
  const auto entry = awaited_.emplace(to_json(request.id()), &awaited).first;
  link_->send(request, {.may_send = [context = InvokeContext::current()] { return may_send(context); }});
  wait_for(awaited, request.id(), cancellation);
  awaited_.erase(entry);
  if (awaited.answer) return std::move(*awaited.answer);
  if (awaited.loss) std::rethrow_exception(awaited.loss);
  throw Error{std::string{kCancelledCode},
              fmt::format("it was cancelled before the server answered ({})", cancellation.reason()),
              {.in_doubt = true}};
}

void Upstream::wait_for(Awaited& awaited, const Value& id, const CancellationToken& cancellation) {
  try {
    awaited.has_ended.wait(cancellation);
  } catch (const Error&) {
    if (!has_ended_) {
      link_->send(awaited.cancellation.value_or(mcp::Message::notification(
          "notifications/cancelled", Map{{"requestId", id}, {"reason", cancellation.reason()}})));
    }
    awaited.has_ended.wait_until(io::after(kTimeForALateAnswer));
  }
}

void Upstream::close(std::chrono::milliseconds grace) {
  has_ended_ = true;
  link_->close(grace);
}

void Upstream::receive(mcp::Message message) {
  learn_from(message);
  if (!message.is_answer()) return client_.on_message(std::move(message));
  if (const auto found = awaited_.find(to_json(message.id())); found != awaited_.end()) {
    found->second->answer = std::move(message);
    found->second->has_ended.set();
  } else if (!is_own(message.id())) {
    client_.on_message(std::move(message));
  }
}

void Upstream::lose(const Value& id, const std::exception_ptr& error) {
  if (id == greeting_) is_greeted_.set();
  if (const auto found = awaited_.find(to_json(id)); found != awaited_.end()) {
    found->second->loss = error;
    found->second->has_ended.set();
  } else if (!is_own(id)) {
    client_.on_unanswered(id, error);
  }
}

void Upstream::learn_from(const mcp::Message& message) {
  if (message.method() == "notifications/tools/list_changed") is_read_only_.clear();
  if (!message.is_answer()) return;
  const Value& result = message.result();
  const bool is_greeting = !is_greeted_.is_set() && message.id() == greeting_;
  const Value& name = (is_greeting ? result["serverInfo"] : result["_meta"][mcp::meta::kServerInfo])["name"];
  if (name.is_string()) name_ = name.as_string();
  if (is_greeting) is_greeted_.set();
  if (!result["tools"].is_list()) return;
  for (const Value& tool : result["tools"].as_list())
    is_read_only_[to_text(tool["name"])] = tool["annotations"]["readOnlyHint"] == true;
}

std::optional<rpc::Fault> Upstream::identify(const CancellationToken& cancellation) {
  is_greeted_.wait(cancellation);
  if (!name_.empty() || !is_modern()) return std::nullopt;
  const mcp::Message answer = exchange(own_request("server/discover", {}), cancellation);
  if (answer.error().is_null()) return std::nullopt;
  return rpc::Fault::from(answer.error());
}

bool Upstream::is_known_read_only(std::string_view tool) const {
  const auto found = is_read_only_.find(tool);
  return found != is_read_only_.end() && found->second;
}

bool Upstream::has_tool(std::string_view tool, const CancellationToken& cancellation) {
  if (!is_read_only_.contains(tool)) list_tools(cancellation);
  return is_read_only_.contains(tool);
}

bool Upstream::is_read_only(std::string_view tool, const CancellationToken& cancellation) {
  return has_tool(tool, cancellation) && is_known_read_only(tool);
}

// A server that refuses to list its tools has none that are known to be read-only.
void Upstream::list_tools(const CancellationToken& cancellation) {
  Map params;
  for (int page = 0; page < kMostPagesOfTools; ++page) {
    try {
      const Value cursor = exchange(own_request("tools/list", params), cancellation).result()["nextCursor"];
      if (!cursor.is_string()) return;
      params.set("cursor", cursor);
    } catch (const Error& error) {
      // To lose a list puts no change in doubt.
      throw Error{error.code(), "the server's tools could not be listed: " + error.message()};
    }
  }
}

}  // namespace ebb::proxy

#include "modules/mcp-client/session.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "ebb/context.hpp"
#include "ebb/text.hpp"
#include "mcp/revisions.hpp"

namespace ebb::modules::mcp_client {
namespace {

/// A legacy server may never answer a request that it does not know.
constexpr std::chrono::milliseconds kTimeToAnswerProbe{5000};

/// The revisions that a modern server names in its answer to `server/discover`. From a legacy one, no list.
const Value& offer_in(const mcp::Message& answer) {
  if (answer.error()["code"] == mcp::kUnsupportedRevision) return answer.error()["data"]["supported"];
  return answer.result()["supportedVersions"];
}

Error no_common_revision(const Value& offered) {
  return {mcp::kProtocolError,
          fmt::format("The MCP server speaks {}, and Ebb speaks {}, {}", to_text(offered),
                      mcp::kModernRevision, fmt::join(mcp::kLegacyRevisions, ", "))};
}

}  // namespace

Error error_of(const mcp::Message& answer, std::string_view method) {
  const rpc::Fault fault = rpc::Fault::from(answer.error());
  return {kJsonRpcError,
          fmt::format("The MCP server answered {} with error {}: {}", method, fault.code, fault.message),
          {.data = Map{{"code", fault.code}, {"message", fault.message}, {"data", fault.data}},
           .in_doubt = !answer.is_refusal()}};
}

Session::Session(const Route& route, const Terms& terms)
    : route_{route}, terms_{terms}, connection_{std::in_place, route}, revision_{terms.revision} {
  if (terms_.is_borrowed || is_modern()) return;
  if (!revision_.empty()) {
    revision_ = accept(greet(revision_));
    return;
  }
  try {
    revision_ = negotiate();
  } catch (const Error&) {
    // Some legacy servers exit if their first message is not `initialize`.
    if (!has_ended()) throw;
    connection_.emplace(route_);
    revision_ = accept(greet(mcp::kLatestLegacyRevision));
  }
}

bool Session::is_modern() const { return revision_ == mcp::kModernRevision; }

mcp::Message Session::ask(std::string_view method, Map params, std::string session_id) {
  if (is_modern()) params = with_modern_meta(std::move(params));
  return connection_->ask(method, std::move(params), route_.timeout, std::move(session_id));
}

bool Session::is_denied_by(const mcp::Message& answer, std::string session_id) {
  const Value& code = answer.error()["code"];
  if (is_modern() || !mcp::may_mean_unknown_session(code)) return false;
  try {
    return ask("ping", {}, std::move(session_id)).error()["code"] == code;
  } catch (const Error&) {
    return false;
  }
}

std::string Session::negotiate() {
  std::optional<mcp::Message> found = probe();
  if (found && offer_in(*found).is_list()) return choose_from(offer_in(*found));
  const mcp::Message greeting = greet(mcp::kLatestLegacyRevision);
  if (!found && greeting.error().is_map()) {
    // It may be modern, and have been slow to start. Or it wants credentials, and that is the error to
    // report.
    found = greeting.is_refusal() ? discover() : probe();
    if (found && offer_in(*found).is_list()) return choose_from(offer_in(*found));
  }
  return accept(greeting);
}

mcp::Message Session::discover() {
  return connection_->ask("server/discover", with_modern_meta({}),
                          std::min(route_.timeout, kTimeToAnswerProbe));
}

std::optional<mcp::Message> Session::probe() {
  try {
    return discover();
  } catch (const Error& error) {
    if (error.code() == kCancelledCode) throw;
    return std::nullopt;
  }
}

std::string Session::choose_from(const Value& offered) {
  const auto is_offered = [&](std::string_view name) {
    return std::ranges::count(offered.as_list(), Value{name}) > 0;
  };
  if (is_offered(mcp::kModernRevision)) return std::string{mcp::kModernRevision};
  const auto* legacy = std::ranges::find_if(mcp::kLegacyRevisions, is_offered);
  if (legacy == mcp::kLegacyRevisions.end()) throw no_common_revision(offered);
  return accept(greet(*legacy));
}

mcp::Message Session::greet(std::string_view revision) {
  return connection_->ask(
      "initialize",
      Map{{"protocolVersion", revision}, {"capabilities", Map{}}, {"clientInfo", terms_.client_info}},
      route_.timeout);
}

/// Ends the handshake, and returns the revision that the server has chosen.
std::string Session::accept(const mcp::Message& greeting) {
  if (greeting.error().is_map()) throw error_of(greeting, "initialize");
  const Value& chosen = greeting.result()["protocolVersion"];
  if (!chosen.is_string() || !mcp::is_legacy_revision(chosen.as_string())) throw no_common_revision(chosen);
  connection_->notify("notifications/initialized");
  return std::string{chosen.as_string()};
}

Map Session::with_modern_meta(Map params) const {
  const Value* given = params.find("_meta");
  Map meta = given && given->is_map() ? given->as_map() : Map{};
  meta.set(mcp::meta::kProtocolVersion, mcp::kModernRevision);
  meta.set(mcp::meta::kClientInfo, terms_.client_info);
  meta.set(mcp::meta::kClientCapabilities, Map{});
  params.set("_meta", std::move(meta));
  return params;
}

}  // namespace ebb::modules::mcp_client

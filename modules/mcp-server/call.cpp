#include "modules/mcp-server/call.hpp"

#include "ebb/error.hpp"
#include "mcp/revisions.hpp"
#include "modules/mcp-server/rejection.hpp"

namespace ebb::modules::mcp_server {

std::vector<mcp::Message> parse_messages(std::string text) {
  try {
    std::vector<mcp::Message> messages = mcp::Message::parse_all(std::move(text));
    if (messages.empty()) throw Rejection{{rpc::kInvalidRequest, "A batch must not be empty"}, 400};
    for (const mcp::Message& message : messages) {
      if (messages.size() > 1 && message.method() == "initialize")
        throw Rejection{{rpc::kInvalidRequest, "Send `initialize` by itself, not in a batch"}, 400};
      if (!message.is_request() || message.id().is_string() || message.id().is_number()) continue;
      throw Rejection{{rpc::kInvalidRequest, "A request's id must be a string or a number"}, 400};
    }
    return messages;
  } catch (const Error& error) {
    const bool is_json = error.code() == "ERR_INVALID_MESSAGE";
    throw Rejection{{is_json ? rpc::kInvalidRequest : rpc::kParseError, error.message()}, 400};
  }
}

bool is_modern_request(const mcp::Message& message, const http::Headers* headers) {
  const Value& in_body = message.revision();
  if (!in_body.is_null() && !(in_body.is_string() && mcp::is_legacy_revision(in_body.as_string())))
    return true;
  if (message.method() == "initialize") return false;
  const std::string* in_header = headers ? headers->find(mcp::header::kProtocolVersion) : nullptr;
  return message.method() == "server/discover" || (in_header && !mcp::is_legacy_revision(*in_header));
}

Value Call::arguments() const {
  const Value& given = params()["arguments"];
  if (given.is_null()) return Map{};
  if (!given.is_map()) throw Rejection::invalid_params("`arguments` must be an object");
  return given;
}

Client Call::client() const {
  if (!is_modern) return session.client();
  return client_of(meta()[mcp::meta::kClientInfo], meta()[mcp::meta::kClientCapabilities]);
}

Client client_of(const Value& info, const Value& capabilities) {
  return {info.is_map() ? info : Map{}, capabilities.is_map() ? capabilities : Map{}};
}

}  // namespace ebb::modules::mcp_server

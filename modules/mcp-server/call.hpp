// One request of a client, whichever transport brought it.
#pragma once

#include "http/headers.hpp"
#include "mcp/message.hpp"
#include "modules/mcp-server/session.hpp"

namespace ebb::modules::mcp_server {

/// Reads what a client sent: one message, or a batch as of revision 2025-03-26. Throws a Rejection.
std::vector<mcp::Message> parse_messages(std::string text);

/// True if a request speaks a revision without `initialize`, or one that is unknown. `headers` is null on
/// stdio.
bool is_modern_request(const mcp::Message& message, const http::Headers* headers);

struct Call {
  const Value& params() const { return message.params(); }
  const Value& meta() const { return params()["_meta"]; }
  /// Its `arguments`, or an empty map. Throws a Rejection for anything else.
  Value arguments() const;
  Client client() const;

  const mcp::Message& message;
  Session& session;
  Send send;
  CancellationToken cancellation;
  /// Null on stdio.
  const http::Headers* headers = nullptr;
  bool is_modern = is_modern_request(message, headers);
};

/// From a client's own account of itself, which may lack either part.
Client client_of(const Value& info, const Value& capabilities);

}  // namespace ebb::modules::mcp_server

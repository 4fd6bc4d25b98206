// A connection, and the revision that is spoken on it.
#pragma once

#include <string>

#include "modules/mcp-client/connection.hpp"

namespace ebb::modules::mcp_client {

inline constexpr const char* kJsonRpcError = "ERR_MCP_JSON_RPC_ERROR";

/// For an answer that is an error. It is in doubt unless that is a refusal.
Error error_of(const mcp::Message& answer, std::string_view method);

/// Any thread may use it. It throws as Connection::ask() does.
class Session {
 public:
  struct Terms {
    /// `{name, version}`.
    Value client_info;
    /// Empty for the newest that the server speaks.
    std::string revision{};
    /// Someone else has made the handshake.
    bool is_borrowed = false;
  };

  /// Finds out which revision to speak, and makes the handshake if that has one.
  Session(const Route& route, const Terms& terms);

  mcp::Message ask(std::string_view method, Map params, std::string session_id);
  /// Some servers deny a session with an error that a tool may give as well. This tells the two apart.
  bool is_denied_by(const mcp::Message& answer, std::string session_id);
  bool is_modern() const;
  bool has_ended() const { return connection_->has_ended(); }
  void close() { connection_->close(); }

 private:
  std::string negotiate();
  mcp::Message discover();
  /// Nothing if discover() gets no answer.
  std::optional<mcp::Message> probe();
  std::string choose_from(const Value& offered);
  mcp::Message greet(std::string_view revision);
  std::string accept(const mcp::Message& greeting);
  Map with_modern_meta(Map params) const;

  const Route& route_;
  const Terms& terms_;
  std::optional<Connection> connection_;
  std::string revision_;
};

}  // namespace ebb::modules::mcp_client

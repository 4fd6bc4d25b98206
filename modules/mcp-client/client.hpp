// What both kinds of client do with a call, and the evidence that it leaves inside a change.
#pragma once

#include <memory>
#include <optional>

#include "ebb/controller.hpp"
#include "io/sync.hpp"
#include "modules/mcp-client/session.hpp"

namespace ebb::modules::mcp_client {

/// Throws ERR_MCP_TOOL_ERROR if the result has `isError`.
void require_tool_success(const Value& tool, const Value& result);

/// Any thread may use it. It opens a session when it needs one, and another when that is of no more use.
class Client {
 public:
  /// With a `session_provider`, `terms` must say that the session is borrowed.
  Client(Route route, Session::Terms terms, Ref session_provider = {});

  /// `inputs` are those of McpClient.Client.
  Value invoke(const Value& inputs);
  void connect() { session(); }
  /// Calls in hand have the route's grace to be answered, and later ones fail.
  void stop();

 private:
  /// One invocation, which may take several requests.
  struct Exchange {
    std::string_view method;
    std::shared_ptr<Session> session{};
    std::string session_id{};
    /// A request has been answered that the server may have acted on.
    bool has_got_through = false;
    std::size_t bytes_received = 0;
  };

  std::shared_ptr<Session> session();
  void forget(const std::shared_ptr<Session>& session);

  Value list_all_tools(Exchange& exchange, Map params);
  Value complete(Exchange& exchange, Map params);
  Value ask(Exchange& exchange, const Map& params);

  Route route_;
  Session::Terms terms_;
  Ref session_provider_;

  io::Mutex mutex_;  // guards the rest
  bool is_stopped_ = false;
  std::shared_ptr<Session> session_;
  /// Of the latest handshake that failed.
  std::optional<Error> failure_;
  io::Deadline failed_at_;
};

}  // namespace ebb::modules::mcp_client

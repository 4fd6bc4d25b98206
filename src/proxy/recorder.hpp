// Calls of the server's tools that may change something. Each has its receipt before it is sent.
#pragma once

#include <optional>
#include <string>

#include "proxy/history.hpp"
#include "proxy/keeper.hpp"
#include "proxy/recipe.hpp"
#include "proxy/turn.hpp"
#include "proxy/upstream.hpp"

namespace ebb::proxy {

/// For the fibers of one loop.
class Recorder {
 public:
  /// Starts the recipe. The server must have been identified.
  Recorder(const Options& options, Upstream& server);

  const Recipe& recipe() const { return recipe_; }
  Turn& turn() { return turn_; }
  Keeper& keeper() { return keeper_; }

  /// Makes the client's `tools/call`, and gives the answer for it. The current context is the client's own.
  mcp::Message call(const mcp::Message& request);

 private:
  using ToolCall = modules::mcp_proxy::ToolCall;

  struct ClientCall {
    const mcp::Message& request;
    std::string tool;
    Value arguments;
    CancellationToken cancellation;
    bool may_go_as_written = true;
    bool was_sent = false;
    std::optional<mcp::Message> answer{};
  };

  Value call_by_recipe(ClientCall& call, const ToolAction& action);
  void call_irreversibly(ClientCall& call);
  Value call_for_recipe(const ToolCall& asked);
  const mcp::Message& send_on(ClientCall& call, const ToolCall& asked);

  const Options& options_;
  Upstream& server_;
  Turn turn_;
  Recipe recipe_;
  History history_;
  Keeper keeper_;
  /// The call whose action is running.
  ClientCall* in_turn_ = nullptr;
};

}  // namespace ebb::proxy

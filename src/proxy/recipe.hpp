// The actions that stand for a server's tools, in a manifest that runs for as long as this object lives.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "io/fiber.hpp"
#include "io/sync.hpp"
#include "kernel/host.hpp"
#include "ledger/owner/core.hpp"
#include "modules/mcp-proxy/call.hpp"
#include "proxy/options.hpp"

namespace ebb::proxy {

struct ToolAction {
  Ref action;
  std::int64_t version = 0;
  bool has_undo = false;
};

/// Throws ERR_MANIFEST_VALIDATION_FAILED or ERR_MCP_RECIPE_INVALID for any recipe that `--recipes` names.
void check_recipes(const std::string& recipes);

class Recipe {
 public:
  /// Starts the one that the options name, or else the one that is shipped for the server, or else one with
  /// no actions. Call it on a fiber.
  Recipe(const Options& options, const std::string& server_name, modules::mcp_proxy::CallTool call_tool);
  Recipe(const Recipe&) = delete;
  Recipe& operator=(const Recipe&) = delete;
  /// No call may be under way.
  ~Recipe();

  /// It has the actions' handlers, and no worker.
  ledger::Core& ledger() const { return *ledger_; }
  /// The highest version for each tool.
  const std::map<std::string, ToolAction, std::less<>>& actions() const { return actions_; }
  /// Null if there is none.
  const ToolAction* action_for(std::string_view tool) const;
  /// What says whether the undo of that action would be refused. Empty if there is none.
  Ref check_for(const ledger::ReceiptIdentity& receipt) const;

 private:
  void look_into(kernel::Host& host, modules::mcp_proxy::CallTool call_tool);

  kernel::Modules modules_;
  manifest::Loaded loaded_;
  ledger::Core* ledger_ = nullptr;
  std::map<std::string, ToolAction, std::less<>> actions_;
  /// By the action's `id@version`.
  std::map<std::string, Ref> checks_;

  CancellationSource ending_;
  io::Task application_;
};

}  // namespace ebb::proxy

// What `ebb mcp` was asked for.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "mcp/link.hpp"

namespace ebb::proxy {

struct Options {
  /// Starts or reaches the server.
  std::function<std::unique_ptr<mcp::Link>(mcp::Listener)> connect;
  /// A file's path, a postgres:// URL or `memory`.
  std::string ledger;
  /// The history's name, which is its namespace in the ledger.
  std::string name;
  /// If no name was given, the recipe's variables are part of it too: they say what the server holds.
  bool is_name_given = true;
  /// A manifest, or a folder of them that are named after their servers. It may be empty.
  std::string recipes{};
  bool require_undo = false;
};

}  // namespace ebb::proxy

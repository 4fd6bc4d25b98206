// What the answer to a `tools/call` says of whether the tool ran.
#pragma once

#include <string_view>

#include "mcp/message.hpp"

namespace ebb::mcp {

/// Throws ERR_MCP_TOOL_ERROR for a result with `isError`, and ERR_MCP_JSON_RPC_ERROR for an error. The second
/// is in doubt unless its code shows that the server refused the request itself.
Value tool_result_of(const Message& answer, std::string_view tool);

}  // namespace ebb::mcp

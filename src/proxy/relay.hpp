// `ebb mcp`: stands between the client on this process's standard streams and one server. See docs/mcp.md.
//
// No call of a tool that may change something reaches the server before its receipt is durable. All else
// passes through as it was written.
#pragma once

#include "ebb/cancellation.hpp"
#include "proxy/options.hpp"

namespace ebb::proxy {

/// Serves until the client hangs up or `stop` is cancelled. Throws ERR_MCP_SERVER_ENDED if the server goes
/// first. Call it on a fiber of a group with one loop.
void relay(const Options& options, const CancellationToken& stop);

}  // namespace ebb::proxy

// The names and numbers that MCP's revisions fix.
//
// A revision is of one of two eras. In a modern one, each request says in its `_meta` which revision it
// speaks. In a legacy one, `initialize` settles that for a session.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace ebb::mcp {

inline constexpr std::string_view kModernRevision = "2026-07-28";
/// The newest first.
inline constexpr std::array<std::string_view, 4> kLegacyRevisions{"2025-11-25", "2025-06-18", "2025-03-26",
                                                                  "2024-11-05"};
inline constexpr std::string_view kLatestLegacyRevision = kLegacyRevisions.front();

constexpr bool is_legacy_revision(std::string_view name) {
  return std::ranges::find(kLegacyRevisions, name) != kLegacyRevisions.end();
}

/// Keys of `_meta`. All but the first are modern.
namespace meta {
inline constexpr std::string_view kProgressToken = "progressToken";
/// Every request has these two.
inline constexpr std::string_view kProtocolVersion = "io.modelcontextprotocol/protocolVersion";
inline constexpr std::string_view kClientCapabilities = "io.modelcontextprotocol/clientCapabilities";
inline constexpr std::string_view kClientInfo = "io.modelcontextprotocol/clientInfo";
/// Of a result.
inline constexpr std::string_view kServerInfo = "io.modelcontextprotocol/serverInfo";
}  // namespace meta

/// In lower case, as http::Headers has them.
namespace header {
inline constexpr std::string_view kProtocolVersion = "mcp-protocol-version";
/// Legacy.
inline constexpr std::string_view kSessionId = "mcp-session-id";
inline constexpr std::string_view kLastEventId = "last-event-id";
/// Modern.
inline constexpr std::string_view kMethod = "mcp-method";
inline constexpr std::string_view kName = "mcp-name";
inline constexpr std::string_view kParamPrefix = "mcp-param-";
}  // namespace header

// Error codes. JSON-RPC's others are in rpc/peer.hpp.
inline constexpr int kInternalError = -32603;
/// Modern. Over HTTP, each comes with the status 400.
inline constexpr int kHeaderMismatch = -32020;
inline constexpr int kMissingClientCapability = -32021;
/// Its data is `{supported, requested}`.
inline constexpr int kUnsupportedRevision = -32022;
/// Legacy, and only a custom of the official servers.
inline constexpr int kSessionNotFound = -32001;
/// Legacy. A modern server says rpc::kInvalidParams for the first.
inline constexpr int kResourceNotFound = -32002;
inline constexpr int kUrlElicitationRequired = -32042;

}  // namespace ebb::mcp

// The three tools that the proxy adds: ebb_changes, ebb_checkpoint and ebb_undo.
#pragma once

#include <string_view>

#include "proxy/recorder.hpp"

namespace ebb::proxy {

bool is_own_tool(const Value& name);
/// The server's answer to `tools/list`, without any tool that has one of those names. The first page gains
/// ours.
mcp::Message with_own_tools(mcp::Message answer, bool is_first_page);

/// Gives the result. Wrong arguments are an error in it.
Map call_own_tool(Recorder& recorder, const Value& name, const Value& given);

}  // namespace ebb::proxy

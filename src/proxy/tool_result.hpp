// What the answer to a `tools/call` says of whether the tool ran.
#pragma once

#include <string_view>

#include "mcp/message.hpp"

namespace ebb::proxy {

/// Throws unless the tool has run to its end, or goes on as a task. The Error is in doubt if the server
/// broke, instead of reporting that the call failed.
Value tool_result_of(const mcp::Message& answer, std::string_view tool);

/// True for the code of such a report. It is the server's word alone: the tool may have done part of its
/// work.
bool is_reported_failure(std::string_view code);

/// The server goes on with it in the background, so what it changes comes after the answer.
bool is_task(const Value& result);

}  // namespace ebb::proxy

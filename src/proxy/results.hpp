// The results of tool calls that the proxy makes or adds to.
#pragma once

#include <string>

#include "mcp/message.hpp"

namespace ebb::proxy {

/// A result with one block of text.
Map text_result(const std::string& text, bool is_error);
/// Answers the request in its own revision.
mcp::Message answer_with(const mcp::Message& request, Map result);
/// The server's answer, with one more block of text. One that has no blocks stays as it is.
mcp::Message with_remark(mcp::Message answer, const std::string& remark);

}  // namespace ebb::proxy

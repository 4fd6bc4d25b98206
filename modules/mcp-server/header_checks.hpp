// A modern request repeats parts of its body in headers. A gateway may have acted on those, so both must
// agree.
#pragma once

#include "http/headers.hpp"

namespace ebb::modules::mcp_server {

/// Throws a Rejection unless each of `expected` is among `given`, as it is or in base64.
void require_headers(const http::Headers& given, const http::Headers& expected);
void require_header(const http::Headers& given, std::string_view name, std::string_view expected);

}  // namespace ebb::modules::mcp_server

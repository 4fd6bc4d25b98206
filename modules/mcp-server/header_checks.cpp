#include "modules/mcp-server/header_checks.hpp"

#include <fmt/format.h>

#include "ebb/text.hpp"
#include "mcp/revisions.hpp"
#include "modules/mcp-server/rejection.hpp"

namespace ebb::modules::mcp_server {

void require_header(const http::Headers& given, std::string_view name, std::string_view expected) {
  const bool is_present = given.find(name) != nullptr;
  if (is_present && given.joined(name) == expected) return;
  const std::string_view fault = is_present ? "does not match the body" : "is missing";
  throw Rejection{{mcp::kHeaderMismatch, fmt::format("The header {} {}", name, fault)}, 400};
}

void require_headers(const http::Headers& given, const http::Headers& expected) {
  constexpr std::string_view kEncoded = "=?base64?";
  for (const auto& [name, value] : expected) {
    const bool is_needlessly_encoded = given[name].starts_with(kEncoded) && !value.starts_with(kEncoded);
    require_header(given, name,
                   is_needlessly_encoded ? fmt::format("{}{}?=", kEncoded, encode_base64(value)) : value);
  }
}

}  // namespace ebb::modules::mcp_server

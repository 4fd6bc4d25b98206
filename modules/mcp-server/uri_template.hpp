// The part of RFC 6570 that can be matched: `{name}` and `{+name}`.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ebb/value.hpp"

namespace re2 {
class RE2;
}

namespace ebb::modules::mcp_server {

class UriTemplate {
 public:
  /// Throws ERR_MCP_TEMPLATE_INVALID for any other expression.
  explicit UriTemplate(std::string_view text);

  /// The variables, percent-decoded. It takes linear time.
  std::optional<Map> match(std::string_view uri) const;

 private:
  std::shared_ptr<const re2::RE2> pattern_;
  std::vector<std::string> names_;
};

}  // namespace ebb::modules::mcp_server

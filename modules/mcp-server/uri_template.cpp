#include "modules/mcp-server/uri_template.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include "ebb/error.hpp"
#include "http/url.hpp"
#include "value/text.hpp"

namespace ebb::modules::mcp_server {

UriTemplate::UriTemplate(std::string_view text) {
  static const RE2 kLiteral{"([^{}]+)"};
  static const RE2 kVariable{R"(\{(\+?)([\w.]+)\})"};
  std::string pattern;
  for (re2::StringPiece rest{text.data(), text.size()}; !rest.empty();) {
    std::string part;
    std::string plus;
    if (RE2::Consume(&rest, kLiteral, &part)) {
      pattern += RE2::QuoteMeta(part);
    } else if (RE2::Consume(&rest, kVariable, &plus, &part)) {
      pattern += plus.empty() ? "([^/?#]+)" : "(.+)";
      names_.push_back(part);
    } else {
      throw Error{"ERR_MCP_TEMPLATE_INVALID",
                  fmt::format("A URI template may have only {{name}} and {{+name}}, but this one has '{}'",
                              std::string_view{rest.data(), rest.size()})};
    }
  }
  pattern_ = std::make_shared<const RE2>(pattern);
}

std::optional<Map> UriTemplate::match(std::string_view uri) const {
  std::vector<re2::StringPiece> groups(names_.size() + 1);
  if (!pattern_->Match({uri.data(), uri.size()}, 0, uri.size(), RE2::ANCHOR_BOTH, groups.data(),
                       static_cast<int>(groups.size()))) {
    return std::nullopt;
  }
  Map variables;
  for (std::size_t i = 0; i < names_.size(); ++i) {
    const std::optional<std::string> decoded =
        http::percent_decode({groups[i + 1].data(), groups[i + 1].size()});
    if (!decoded || !is_utf8(*decoded)) return std::nullopt;
    variables.set(names_[i], *decoded);
  }
  return variables;
}

}  // namespace ebb::modules::mcp_server

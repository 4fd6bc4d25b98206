// A resource in MCP's sense: a document at a URI.
#pragma once

#include <optional>

#include "modules/mcp-server/catalogue.hpp"
#include "modules/mcp-server/uri_template.hpp"

namespace ebb::modules::mcp_server {

class Resource : public Entry {
 public:
  Resource(const Config& entry, const Logger& log);

  bool is_template() const { return template_.has_value(); }
  /// Reads the one that the call's `uri` names.
  static Map read_from(const Catalogue<Resource>& resources, const Call& call);

 private:
  Map read(const Call& call, const Map& variables) const;

  std::optional<UriTemplate> template_;
};

}  // namespace ebb::modules::mcp_server

#pragma once

#include <optional>

#include "modules/mcp-server/entry.hpp"
#include "schema/schema.hpp"

namespace ebb::modules::mcp_server {

/// Compiles a tool's `argumentsSchema` or `outputSchema`. Throws ERR_SCHEMA_INVALID.
schema::Schema compile_tool_schema(const Value& written);

class Tool : public Entry {
 public:
  Tool(const Config& entry, const Logger& log);

  Map call(const Call& call) const;

 private:
  Tool(const Config& entry, const Logger& log, schema::Schema arguments,
       std::optional<schema::Schema> output);

  schema::Schema arguments_;
  std::optional<schema::Schema> output_;
};

}  // namespace ebb::modules::mcp_server

#pragma once

#include <optional>

#include "modules/mcp-server/entry.hpp"
#include "schema/schema.hpp"

namespace ebb::modules::mcp_server {

/// Compiles a tool's `argumentsSchema`. Throws ERR_SCHEMA_INVALID.
schema::Schema compile_arguments_schema(const Value& written);

class Tool : public Entry {
 public:
  Tool(const Config& entry, const Logger& log);

  Map call(const Call& call) const;

 private:
  Tool(const Config& entry, const Logger& log, schema::Schema arguments);

  schema::Schema arguments_;
  std::optional<schema::Schema> output_;
};

}  // namespace ebb::modules::mcp_server

// JSON Schemas as MCP has them, and the shapes that a client can take.
#pragma once

#include "schema/schema.hpp"

namespace ebb::modules::mcp_server {

/// In the dialect that it declares. Throws ERR_SCHEMA_INVALID.
schema::Schema compile_schema(const Value& document);

const schema::Schema& tool_result_schema();
const schema::Schema& resource_result_schema();
const schema::Schema& prompt_result_schema();

/// Throws ERR_MCP_RESULT_INVALID, which calls the value `what`.
void require_valid_result(const schema::Schema& schema, const Value& value, std::string_view what);

}  // namespace ebb::modules::mcp_server

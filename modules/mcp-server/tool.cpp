#include "modules/mcp-server/tool.hpp"

#include "modules/mcp-server/schemas.hpp"

namespace ebb::modules::mcp_server {
namespace {

std::optional<schema::Schema> output_schema_of(const Config& entry) {
  if (!entry["outputSchema"]) return std::nullopt;
  return compile_tool_schema(entry["outputSchema"].schema());
}

Value tool_listing(const Config& entry, const schema::Schema& arguments,
                   const std::optional<schema::Schema>& output) {
  Map listing = listed_fields(entry, {"name", "title", "description", "annotations"});
  listing.set("inputSchema", arguments.document());
  if (output) listing.set("outputSchema", output->document());
  return listing;
}

/// A legacy client refuses the whole result if its `structuredContent` is not an object.
Map as_legacy_result(const Value& rendered) {
  const Value& structured = rendered["structuredContent"];
  Map result = rendered.as_map();
  if (structured.is_null()) {
    result.erase("structuredContent");
  } else if (!structured.is_map()) {
    throw Error{"ERR_MCP_RESULT_INVALID", "For this client's revision, structuredContent must be an object"};
  }
  return result;
}

}  // namespace

// Clients refuse the whole list of tools if one schema does not say that it is of an object.
schema::Schema compile_tool_schema(const Value& written) {
  if (!written["type"].is_null() && written["type"] != "object") {
    throw Error{"ERR_SCHEMA_INVALID", "Invalid schema: /type must be 'object' in a tool's schema"};
  }
  Map document = written.as_map();
  document.set("type", "object");
  return compile_schema(document);
}

Tool::Tool(const Config& entry, const Logger& log)
    : Tool{entry, log, compile_tool_schema(entry["argumentsSchema"].schema()), output_schema_of(entry)} {}

Tool::Tool(const Config& entry, const Logger& log, schema::Schema arguments,
           std::optional<schema::Schema> output)
    : Entry{entry, log, entry["name"].text(), tool_listing(entry, arguments, output)},
      arguments_{std::move(arguments)},
      output_{std::move(output)} {}

Map Tool::call(const Call& call) const {
  const Value arguments = arguments_.prepare(call.arguments());
  if (!arguments_.accepts(arguments)) {
    // A result rather than an error, so that the model reads it and can correct itself.
    const std::string faults = schema::describe(arguments_.validate(arguments));
    return {{"content", List{Map{{"type", "text"}, {"text", "Invalid arguments: " + faults}}}},
            {"isError", true}};
  }
  return respond(call, {{"arguments", arguments}}, [&](const Value& rendered) {
    require_valid_result(tool_result_schema(), rendered, "result");
    if (output_ && rendered["isError"] != true) {
      require_valid_result(*output_, rendered["structuredContent"], "structuredContent");
    }
    return call.is_modern ? rendered.as_map() : as_legacy_result(rendered);
  });
}

}  // namespace ebb::modules::mcp_server

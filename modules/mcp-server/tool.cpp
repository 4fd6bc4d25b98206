#include "modules/mcp-server/tool.hpp"

#include "modules/mcp-server/schemas.hpp"

namespace ebb::modules::mcp_server {
namespace {

Value tool_listing(const Config& entry, const schema::Schema& arguments) {
  Map listing = listed_fields(entry, {"name", "title", "description", "annotations"});
  listing.set("inputSchema", arguments.document());
  if (entry["outputSchema"]) listing.set("outputSchema", entry["outputSchema"].schema());
  return listing;
}

}  // namespace

// Clients refuse the whole list of tools if one schema does not say that it is of an object.
schema::Schema compile_arguments_schema(const Value& written) {
  if (!written["type"].is_null() && written["type"] != "object") {
    throw Error{"ERR_SCHEMA_INVALID",
                "Invalid schema: /type must be 'object', since a tool's arguments are one"};
  }
  Map document = written.as_map();
  document.set("type", "object");
  return compile_schema(document);
}

Tool::Tool(const Config& entry, const Logger& log)
    : Tool{entry, log, compile_arguments_schema(entry["argumentsSchema"].schema())} {}

Tool::Tool(const Config& entry, const Logger& log, schema::Schema arguments)
    : Entry{entry, log, entry["name"].text(), tool_listing(entry, arguments)},
      arguments_{std::move(arguments)} {
  if (entry["outputSchema"]) output_ = compile_schema(listing()["outputSchema"]);
}

Map Tool::call(const Call& call) const {
  const Value arguments = arguments_.prepare(call.arguments());
  if (!arguments_.accepts(arguments)) {
    // A result rather than an error, so that the model reads it and can correct itself.
    const std::string faults = schema::describe(arguments_.validate(arguments));
    return {{"content", List{Map{{"type", "text"}, {"text", "Invalid arguments: " + faults}}}},
            {"isError", true}};
  }
  return respond(call, {{"arguments", arguments}}, [this](const Value& rendered) {
    require_valid_result(tool_result_schema(), rendered, "result");
    if (output_ && rendered["isError"] != true) {
      require_valid_result(*output_, rendered["structuredContent"], "structuredContent");
    }
    return rendered.as_map();
  });
}

}  // namespace ebb::modules::mcp_server

#include "modules/mcp-server/schemas.hpp"

#include <fmt/format.h>

#include "ebb/error.hpp"

namespace ebb::modules::mcp_server {
namespace {

// `data` and `blob` have no type, since bytes are as good as base64.
constexpr std::string_view kResultShapes = R"({
  "tool": {
    "required": ["content"],
    "properties": {"content": {"type": "array", "items": {"$ref": "#/$defs/block"}}, "isError": {"type": "boolean"}}
  },
  "resource": {
    "required": ["contents"],
    "properties": {"contents": {"type": "array", "items": {"$ref": "#/$defs/contents"}}}
  },
  "prompt": {
    "required": ["messages"],
    "properties": {"messages": {"type": "array", "items": {"$ref": "#/$defs/message"}}}
  },
  "block": {
    "type": "object", "required": ["type"],
    "properties": {
      "type": {"enum": ["text", "image", "audio", "resource", "resource_link"]},
      "text": {"type": "string"},
      "resource": {"$ref": "#/$defs/contents", "required": ["uri"]}
    },
    "allOf": [
      {"if": {"required": ["type"], "properties": {"type": {"const": "text"}}},
       "then": {"required": ["text"]}},
      {"if": {"required": ["type"], "properties": {"type": {"enum": ["image", "audio"]}}},
       "then": {"required": ["data", "mimeType"]}},
      {"if": {"required": ["type"], "properties": {"type": {"const": "resource"}}},
       "then": {"required": ["resource"]}},
      {"if": {"required": ["type"], "properties": {"type": {"const": "resource_link"}}},
       "then": {"required": ["uri", "name"]}}
    ]
  },
  "contents": {
    "type": "object", "properties": {"text": {"type": "string"}},
    "oneOf": [{"required": ["text"]}, {"required": ["blob"]}]
  },
  "message": {
    "type": "object", "required": ["role", "content"],
    "properties": {"role": {"enum": ["user", "assistant"]}, "content": {"$ref": "#/$defs/block"}}
  }
})";

schema::Schema result_schema(const std::string& name) {
  return compile_schema(
      Map{{"type", "object"}, {"$ref", "#/$defs/" + name}, {"$defs", parse_json(kResultShapes)}});
}

}  // namespace

schema::Schema compile_schema(const Value& document) {
  return schema::Schema::compile(document, {.dialect = schema::declared_dialect(document)});
}

const schema::Schema& tool_result_schema() {
  static const schema::Schema compiled = result_schema("tool");
  return compiled;
}

const schema::Schema& resource_result_schema() {
  static const schema::Schema compiled = result_schema("resource");
  return compiled;
}

const schema::Schema& prompt_result_schema() {
  static const schema::Schema compiled = result_schema("prompt");
  return compiled;
}

void require_valid_result(const schema::Schema& schema, const Value& value, std::string_view what) {
  if (schema.accepts(value)) return;
  throw Error{"ERR_MCP_RESULT_INVALID",
              fmt::format("The entry's {} is invalid: {}", what, schema::describe(schema.validate(value)))};
}

}  // namespace ebb::modules::mcp_server

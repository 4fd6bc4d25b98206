#include "mcp/mirrored_headers.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "mcp/link.hpp"
#include "mcp/revisions.hpp"
#include "value/text.hpp"

namespace ebb::mcp {
namespace {

std::string header_value_of(const Value& value) {
  std::string text = to_text(value);
  const bool is_plain = std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; }) &&
                        trim(text) == text && !(text.starts_with("=?base64?") && text.ends_with("?="));
  return is_plain ? text : fmt::format("=?base64?{}?=", encode_base64(text));
}

/// What Mcp-Name repeats, or null. Tasks and events are extensions.
Value subject_of(std::string_view method, const Value& params) {
  if (method == "tools/call" || method == "prompts/get" || method.starts_with("events/"))
    return params["name"];
  if (method == "resources/read") return params["uri"];
  return method.starts_with("tasks/") ? params["taskId"] : Value{};
}

/// One that may also be null will do, since null is left out.
bool is_type_for_header(const Value& type) {
  if (!type.is_list()) return type == "string" || type == "integer" || type == "boolean";
  const List& types = type.as_list();
  return std::ranges::any_of(types, is_type_for_header) && std::ranges::all_of(types, [](const Value& one) {
           return one == "null" || is_type_for_header(one);
         });
}

/// Finds the marks of one tool's schema. Throws ERR_MCP_PROTOCOL for one that breaks a rule.
class MarkFinder {
 public:
  std::vector<MirroredHeaders::Parameter> find(const Value& schema) && {
    visit(schema, true);
    return std::move(found_);
  }

 private:
  /// `is_reachable`: nothing but `properties` has led here.
  void visit(const Value& schema, bool is_reachable) {
    if (schema.is_list()) {
      for (const Value& item : schema.as_list()) visit(item, false);
    }
    if (!schema.is_map()) return;
    for (const auto& [key, member] : schema.as_map()) {
      const std::string_view keyword = key.as_string();
      if (keyword == "x-mcp-header") {
        add(member, schema["type"], is_reachable && !path_.empty());
      } else if (holds_named_schemas(keyword) && member.is_map()) {
        visit_named(member.as_map(), is_reachable && keyword == "properties");
      } else if (!holds_data(keyword)) {
        visit(member, false);
      }
    }
  }

  void visit_named(const Map& schemas, bool are_reachable) {
    for (const auto& [name, schema] : schemas) {
      path_.emplace_back(name.as_string());
      visit(schema, are_reachable);
      path_.pop_back();
    }
  }

  void add(const Value& name, const Value& type, bool is_on_argument) {
    if (!name.is_string() || !http::is_token(name.as_string())) refuse(name, "is no name for a header");
    if (!is_on_argument) refuse(name, "is not on a property that `properties` alone lead to");
    if (!is_type_for_header(type)) refuse(name, "is not on a string, an integer or a boolean");
    std::string field = std::string{header::kParamPrefix} + to_lower_ascii(name.as_string());
    if (std::ranges::count(found_, field, &MirroredHeaders::Parameter::header) > 0)
      refuse(name, "is used twice");
    found_.push_back({std::move(field), path_});
  }

  static bool holds_named_schemas(std::string_view keyword) {
    return keyword == "properties" || keyword == "patternProperties" || keyword == "dependentSchemas" ||
           keyword == "$defs" || keyword == "definitions";
  }

  static bool holds_data(std::string_view keyword) {
    return keyword == "const" || keyword == "enum" || keyword == "default" || keyword == "examples";
  }

  [[noreturn]] static void refuse(const Value& name, std::string_view fault) {
    throw Error{kProtocolError, fmt::format("its x-mcp-header {} {}", to_json(name), fault)};
  }

  std::vector<std::string> path_;
  std::vector<MirroredHeaders::Parameter> found_;
};

}  // namespace

Message MirroredHeaders::learn(Message answer, const Logger& log) {
  const Value& tools = answer.result()["tools"];
  if (!tools.is_list()) return answer;
  List kept;
  for (const Value& tool : tools.as_list()) {
    try {
      parameters_by_tool_[to_text(tool["name"])] = MarkFinder{}.find(tool["inputSchema"]);
      kept.push_back(tool);
    } catch (const Error& error) {
      log.warn("A tool is left out of the server's list", error, {{"tool", tool["name"]}});
    }
  }
  if (kept.size() == tools.as_list().size()) return answer;
  Map result = answer.result().as_map();
  result.set("tools", std::move(kept));
  return Message::answer(answer.id(), std::move(result));
}

http::Headers MirroredHeaders::of(const Message& message) const {
  http::Headers headers;
  if (message.is_answer()) return headers;
  const Value& method = message.method();
  const Value& params = message.params();
  headers.add(header::kMethod, method.as_string());

  const Value name = subject_of(method.as_string(), params);
  if (!name.is_string()) return headers;
  headers.add(header::kName, header_value_of(name));

  const auto tool = parameters_by_tool_.find(name.as_string());
  if (method != "tools/call" || tool == parameters_by_tool_.end()) return headers;
  for (const auto& [field, path] : tool->second) {
    const Value* argument = &params["arguments"];
    for (const std::string& key : path) argument = &(*argument)[key];
    if (!argument->is_null()) headers.add(field, header_value_of(*argument));
  }
  return headers;
}

}  // namespace ebb::mcp

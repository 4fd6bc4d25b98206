#include <fmt/format.h>

#include "ebb/text.hpp"
#include "kernel/modules.hpp"
#include "modules/ai/providers.hpp"

namespace ebb::modules::ai_mcp {
namespace {

constexpr int kMostPages = 100;

/// Null for a block that a model's message has no form for, such as audio.
Value content_part_of(const Value& block) {
  if (block["type"] == "text") return Map{{"type", "text"}, {"text", block["text"]}};
  if (block["type"] != "image") return {};
  return Map{{"type", "image"}, {"data", block["data"]}, {"mediaType", block["mimeType"]}};
}

/// The blocks as they are, unless each can be a content part.
Value content_of(const Value& blocks) {
  if (!blocks.is_list()) return List{};
  List parts;
  for (const Value& block : blocks.as_list()) {
    Value part = content_part_of(block);
    if (part.is_null()) return blocks;
    parts.push_back(std::move(part));
  }
  return parts;
}

Error failure_of(std::string_view tool, const Value& blocks) {
  std::string message = fmt::format("the tool '{}' failed", tool);
  for (const Value& block : blocks.is_list() ? blocks.as_list() : List{}) {
    if (block["type"] == "text") message += ": " + to_text(block["text"]);
  }
  return {"ERR_MCP_TOOL_ERROR", message, {.data = Map{{"content", blocks}}}};
}

class ServerTools final : public ai::ToolProvider {
 public:
  explicit ServerTools(ResourceContext& ctx) : client_{ctx.config()["client"].ref()} {}

  Value list_tools() override {
    List tools;
    Map params;
    for (int pages = 0; pages < kMostPages; ++pages) {
      const Value page = request("tools/list", params);
      if (!page["tools"].is_list()) throw broken_list("is no list");
      for (const Value& tool : page["tools"].as_list()) {
        const Value& schema = tool["inputSchema"];
        tools.push_back(Map{{"name", tool["name"]},
                            {"description", tool["description"]},
                            {"parameters", schema.is_null() ? Map{{"type", "object"}} : schema}});
      }
      if (page["nextCursor"].is_null()) return tools;
      params.set("cursor", page["nextCursor"]);
    }
    throw broken_list(fmt::format("has more than {} pages", kMostPages));
  }

  Value call_tool(std::string_view name, const Value& arguments) override {
    const Value result = request("tools/call", {{"name", name}, {"arguments", arguments}});
    if (result["isError"] == true) throw failure_of(name, result["content"]);
    return result["structuredContent"].is_null() ? content_of(result["content"])
                                                 : result["structuredContent"];
  }

 private:
  Value request(std::string_view method, const Map& params) const {
    return client_.invoke(Map{{"method", method}, {"params", params}});
  }

  Error broken_list(std::string_view fault) const {
    return {"ERR_MCP_PROTOCOL", fmt::format("the list of tools from '{}' {}", client_.name(), fault)};
  }

  Ref client_;
};

}  // namespace

void install(kernel::Modules& modules) { modules.add_controller<ServerTools>("ai-mcp/ToolProvider"); }

}  // namespace ebb::modules::ai_mcp

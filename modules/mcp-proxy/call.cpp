#include "modules/mcp-proxy/call.hpp"

namespace ebb::modules::mcp_proxy {

Value Call::invoke(ResourceContext& ctx, const Value& inputs) {
  const CallTool& call_tool = ctx.module_resource("call").as<Call>().call_tool_;
  if (!call_tool) {
    throw Error{"ERR_MCP_NO_SERVER",
                "a recipe has a server only inside `ebb mcp`; give it as --recipes there"};
  }
  const Value& arguments = inputs["arguments"];
  return call_tool({std::string{inputs["name"].as_string()}, arguments.is_null() ? Map{} : arguments,
                    inputs["cancellable"] != false});
}

void install(Registry& registry) { registry.add_controller<Call>("mcp-proxy/Call"); }

}  // namespace ebb::modules::mcp_proxy

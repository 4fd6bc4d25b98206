// A recipe's way to the server behind `ebb mcp`.
#pragma once

#include <functional>
#include <string>

#include "ebb/controller.hpp"

namespace ebb::modules::mcp_proxy {

struct ToolCall {
  std::string tool;
  Value arguments;
  /// Whether the client's cancellation reaches the server once the call is sent.
  bool is_cancellable = true;
};
using CallTool = std::function<Value(const ToolCall&)>;

/// The resource `call` of this module. Any other of its kind passes its calls on to that one.
class Call final : public Controller {
 public:
  /// Before the first call. Until then there is no server, as under `ebb run`.
  void connect(CallTool call_tool) { call_tool_ = std::move(call_tool); }
  Value invoke(ResourceContext& ctx, const Value& inputs) override;

 private:
  CallTool call_tool_;
};

}  // namespace ebb::modules::mcp_proxy

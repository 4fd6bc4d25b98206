// What the controllers of this module's abstract kinds implement. docs/agents.md has the form of each value.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "ebb/controller.hpp"

namespace ebb::modules::ai {

/// An Ai.Model whose answer can also come in parts. Any other needs only invoke().
class StreamingModel : public Controller {
 public:
  /// The stream may outlive this controller.
  virtual Value stream(const Value& request) = 0;
};

class ToolProvider : public Controller {
 public:
  /// A `{name, description?, parameters}` for each tool.
  virtual Value list_tools() = 0;
  virtual Value call_tool(std::string_view name, const Value& arguments) = 0;
  /// What does that tool's work, as a journal names it. Empty if that is the provider itself.
  virtual std::string callee_of(std::string_view /*name*/) const { return {}; }
};

/// Asking a model changes nothing, however it ends. So what `ask` does leaves no mark on an action around it,
/// and its error is never in doubt.
Value as_read(const std::function<Value()>& ask);

/// The last part of a stream that has failed.
Map error_part(const Error& error);

}  // namespace ebb::modules::ai

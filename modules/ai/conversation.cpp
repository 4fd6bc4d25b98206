#include "modules/ai/conversation.hpp"

#include <fmt/format.h>

namespace ebb::modules::ai {

AgentParts::AgentParts(ResourceContext& ctx)
    : ctx{ctx},
      model{ctx},
      tools{ctx.config()["toolProviders"]},
      scopes{ctx},
      max_steps{ctx.config()["maxSteps"].integer()},
      throws_at_max_steps{ctx.config()["onMaxSteps"].text() == "throw"},
      on_tool_error{ctx.config()["onToolError"].text() == "throw" ? OnToolError::Throw
                                                                  : OnToolError::Feedback} {}

Conversation::Conversation(AgentParts& agent, const Value& inputs)
    : agent_{agent}, request_{agent.model.request_for(inputs)}, tools_{agent.tools.get()} {
  request_.tools = tools_.listing();
}

void Conversation::hear(const Value& answer) {
  ++turns_;
  usage_.add(answer["usage"]);
  answer_ = answer;
  calls_ = answer["toolCalls"].is_list() ? answer["toolCalls"].as_list() : List{};
  results_ = {};
  request_.messages.push_back(Map{{"role", "assistant"}, {"content", text()}, {"toolCalls", calls_}});
}

const Value* Conversation::next_tool_call() const {
  return results_.size() < calls_.size() ? &calls_[results_.size()] : nullptr;
}

Value Conversation::call_next_tool() {
  Value result = call_tool(tools_, *next_tool_call(), agent_.on_tool_error);
  results_.push_back(result);
  request_.messages.push_back(
      Map{{"role", "tool"}, {"content", result["content"]}, {"toolCallId", result["toolCallId"]}});
  return result;
}

bool Conversation::end_turn() {
  if (!calls_.empty()) {
    steps_.push_back(Map{{"text", text()}, {"toolCalls", calls_}, {"toolResults", results_}});
    if (turns_ < agent_.max_steps) return false;
  }
  Model::log_usage(agent_.ctx.log(), usage_, finish_reason(), {{"ai.agent.steps", turns_}});
  if (!calls_.empty()) stop_at_max_steps();
  return true;
}

void Conversation::stop_at_max_steps() const {
  const std::string message = fmt::format("the model of '{}' still wants tools after its `maxSteps` of {}",
                                          agent_.ctx.name(), agent_.max_steps);
  if (agent_.throws_at_max_steps) throw Error{"ERR_AGENT_MAX_STEPS", message};
  agent_.ctx.log().warn(message);
}

}  // namespace ebb::modules::ai

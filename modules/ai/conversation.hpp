// What Ai.Agent and Ai.AgentStream share: their fields, and the course of one run.
#pragma once

#include <cstdint>

#include "modules/ai/model.hpp"
#include "modules/ai/tool_call.hpp"
#include "modules/effect/run_scopes.hpp"

namespace ebb::modules::ai {

struct AgentParts {
  explicit AgentParts(ResourceContext& ctx);

  const ResourceContext& ctx;
  Model model;
  LazyToolbox tools;
  effect::RunScopes scopes;
  std::int64_t max_steps;
  bool throws_at_max_steps;
  OnToolError on_tool_error;
};

/// A turn is one answer of the model, and the results of the tools that it wants.
class Conversation {
 public:
  /// Lists the tools, if no run has yet. Throws ERR_INVALID_INPUT.
  Conversation(AgentParts& agent, const Value& inputs);

  /// What to ask the model next.
  const Request& request() const { return request_; }
  /// Begins a turn. `answer` is what Model::ask() gives.
  void hear(const Value& answer);
  /// Null once each call of this turn has its result.
  const Value* next_tool_call() const;
  /// Makes that call, and gives its result.
  Value call_next_tool();
  /// Ends the turn. True if the run is over. Throws ERR_AGENT_MAX_STEPS.
  bool end_turn();

  // Once the run is over:

  const Value& text() const { return answer_["text"]; }
  const Value& finish_reason() const { return answer_["finishReason"]; }
  const Usage& usage() const { return usage_; }
  /// A `{text, toolCalls, toolResults}` for each turn that called tools.
  const List& steps() const { return steps_; }

 private:
  void stop_at_max_steps() const;

  const AgentParts& agent_;
  Request request_;
  const Toolbox& tools_;
  std::int64_t turns_ = 0;
  Usage usage_;
  List steps_;

  Value answer_;
  List calls_;
  List results_;
};

}  // namespace ebb::modules::ai

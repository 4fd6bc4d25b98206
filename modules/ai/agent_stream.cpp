#include "kernel/failure.hpp"
#include "modules/ai/bound_streams.hpp"
#include "modules/ai/controllers.hpp"
#include "modules/ai/conversation.hpp"
#include "modules/ai/providers.hpp"

namespace ebb::modules::ai {
namespace {

/// What a model's stream has said so far in one turn.
struct PartialAnswer {
  Value parts;
  std::string text{};
  List calls{};
};

/// One run, which goes on only as far as it is read. Its last part is `finish` or `error`, and comes once the
/// end of its scope is recorded.
class StreamedRun final : public Stream {
 public:
  StreamedRun(AgentParts& agent, const Value& inputs)
      : agent_{agent}, conversation_{agent, inputs}, scope_{agent.scopes.begin_lasting()} {}

  const effect::LastingScope& scope() const { return *scope_; }

  std::optional<Value> next() override {
    try {
      while (!has_ended_) {
        InvokeContext::current().cancellation().throw_if_cancelled();
        if (std::optional<Value> part = answer_ ? listen() : act()) return part;
      }
      return std::nullopt;
    } catch (...) {
      const Error error = Error::from(std::current_exception());
      close();
      if (InvokeContext::current().cancellation().is_cancelled()) throw;
      return scope_->with_ref(error_part(error));
    }
  }

  void close() override {
    has_ended_ = true;
    if (answer_) answer_->parts.object_if<Stream>()->close();
    scope_->end_in_failure();
  }

 private:
  // Each of these makes one move, and gives what the reader should see of it.

  std::optional<Value> listen() {
    Value part = answer_->parts.object_if<Stream>()->next().value();
    if (part["type"] == "text-delta") {
      answer_->text += part["delta"].as_string();
    } else if (part["type"] == "tool-call") {
      answer_->calls.push_back(part["toolCall"]);
    } else if (part["type"] == "error") {
      close();
      return scope_->with_ref(part.as_map());
    } else {
      conversation_.hear(Map{{"text", answer_->text},
                             {"toolCalls", answer_->calls},
                             {"usage", part["usage"]},
                             {"finishReason", part["finishReason"]}});
      answer_.reset();
      is_in_turn_ = true;
      return std::nullopt;
    }
    return part;
  }

  std::optional<Value> act() {
    if (conversation_.next_tool_call()) {
      const Value result = scope_->enter([&] { return call_next_tool(); });
      return Map{{"type", "tool-result"}, {"toolResult", result}};
    }
    if (std::exchange(is_in_turn_, false) && conversation_.end_turn()) return finish();
    answer_ = PartialAnswer{agent_.model.stream(conversation_.request())};
    return std::nullopt;
  }

  Value call_next_tool() {
    try {
      return conversation_.call_next_tool();
    } catch (const Error& error) {
      if (kernel::visible_code(error) != "INTERNAL_ERROR") throw;
      throw Error{"ERR_AGENT_TOOL_ERROR", error.message(), {.cause = std::current_exception()}};
    }
  }

  Value finish() {
    scope_->end();
    has_ended_ = true;
    return scope_->with_ref({{"type", "finish"},
                             {"usage", conversation_.usage().tokens()},
                             {"finishReason", conversation_.finish_reason()}});
  }

  AgentParts& agent_;
  Conversation conversation_;
  std::unique_ptr<effect::LastingScope> scope_;
  /// While the model is answering.
  std::optional<PartialAnswer> answer_;
  bool is_in_turn_ = false;
  bool has_ended_ = false;
};

class AgentStream final : public Controller {
 public:
  explicit AgentStream(ResourceContext& ctx) : agent_{ctx}, streams_{ctx.name()} {}

  Chain init(ResourceContext& ctx) override {
    return ctx.effect("let streams call the model and the tools",
                      [this, &ctx] { return Done<>{[this, &ctx] { streams_.close(ctx.grace()); }}; });
  }

  Value invoke(ResourceContext&, const Value& inputs) override {
    auto run = std::make_unique<StreamedRun>(agent_, inputs);
    Map result = run->scope().with_ref({});
    result.set("output", streams_.bind(std::move(run)));
    return result;
  }

 private:
  AgentParts agent_;
  BoundStreams streams_;
};

}  // namespace

void add_agent_stream(Registry& registry) { registry.add_controller<AgentStream>("ai/AgentStream"); }

}  // namespace ebb::modules::ai

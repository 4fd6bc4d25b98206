// Ai.Text and Ai.TextStream.
#include <fmt/format.h>

#include "ebb/stream.hpp"
#include "modules/ai/controllers.hpp"
#include "modules/ai/model.hpp"

namespace ebb::modules::ai {
namespace {

/// `ending` is an answer, or the part that finishes one.
Usage note_usage(const Logger& log, const Value& ending) {
  Usage usage;
  usage.add(ending["usage"]);
  Model::log_usage(log, usage, ending["finishReason"]);
  return usage;
}

class Text final : public Controller {
 public:
  explicit Text(ResourceContext& ctx) : model_{ctx} {}

  Value invoke(ResourceContext& ctx, const Value& inputs) override {
    const Value answer = model_.ask(model_.request_for(inputs));
    if (answer["finishReason"] == "tool-calls") {
      throw Error{"ERR_CONTRACT_VIOLATION",
                  fmt::format("the model of '{}' wants to call a tool, but was offered none", ctx.name())};
    }
    return Map{{"text", answer["text"]},
               {"usage", note_usage(ctx.log(), answer).billed()},
               {"finishReason", answer["finishReason"]}};
  }

 private:
  Model model_;
};

class TextStream final : public Controller {
 public:
  explicit TextStream(ResourceContext& ctx) : model_{ctx} {}

  Value invoke(ResourceContext& ctx, const Value& inputs) override {
    const Value parts = model_.stream(model_.request_for(inputs));
    const auto next = [parts, log = ctx.log()] {
      std::optional<Value> part = parts.object_if<Stream>()->next();
      if (part && (*part)["type"] == "finish") note_usage(log, *part);
      return part;
    };
    return Map{{"output", make_stream(next, [parts] { parts.object_if<Stream>()->close(); })}};
  }

 private:
  Model model_;
};

}  // namespace

void add_text(Registry& registry) {
  registry.add_controller<Text>("ai/Text");
  registry.add_controller<TextStream>("ai/TextStream");
}

}  // namespace ebb::modules::ai

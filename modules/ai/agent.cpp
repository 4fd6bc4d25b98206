#include "kernel/journal.hpp"
#include "modules/ai/controllers.hpp"
#include "modules/ai/conversation.hpp"

namespace ebb::modules::ai {
namespace {

/// A model may answer differently each time, and a replay must come to the same tools. So a durable run
/// records each answer, also in a region that is repeated whole.
Value ask_once(const Model& model, const Request& request) {
  const kernel::JournalSegment segment{"model"};
  const auto ask = [&] { return kernel::journaled_call("the model", [&] { return model.ask(request); }); };
  kernel::JournalPlace* place = kernel::JournalPlace::current();
  if (!place || !place->collapsed) return ask();

  // Asked before the pin, which would record a failure as well.
  std::optional<Value> fresh;
  if (!place->journal.recorded(place->path + "/answer")) fresh = ask();
  return kernel::pin_durably("answer", [&] { return fresh ? *fresh : ask(); }).value;
}

class Agent final : public Controller {
 public:
  explicit Agent(ResourceContext& ctx) : agent_{ctx} {}

  Value invoke(ResourceContext&, const Value& inputs) override {
    return agent_.scopes.run([&] { return converse(inputs); });
  }

 private:
  Value converse(const Value& inputs) {
    const kernel::JournalSegment body;
    Conversation conversation{agent_, inputs};
    do {
      conversation.hear(ask_once(agent_.model, conversation.request()));
      while (conversation.next_tool_call()) conversation.call_next_tool();
    } while (!conversation.end_turn());
    return Map{{"text", conversation.text()},
               {"usage", conversation.usage().billed()},
               {"finishReason", conversation.finish_reason()},
               {"steps", conversation.steps()}};
  }

  AgentParts agent_;
};

}  // namespace

void add_agent(Registry& registry) { registry.add_controller<Agent>("ai/Agent"); }

}  // namespace ebb::modules::ai

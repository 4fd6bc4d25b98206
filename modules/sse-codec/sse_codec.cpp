#include <fmt/format.h>

#include "ebb/controller.hpp"
#include "ebb/text.hpp"
#include "modules/codec/frames.hpp"

namespace ebb::modules::sse_codec {
namespace {

/// JSON on one line cannot end the event early.
std::string event(std::string_view name, const Value& data) {
  return fmt::format("event: {}\ndata: {}\n\n", name, to_json(data));
}

/// Takes the member `name` out of `record`. The format has no escapes: a line break would let the text forge
/// other fields and events, and a reader ignores an id with a NUL.
std::string take_field(const stream::Input& input, Map& record, std::string_view name) {
  constexpr std::string_view kForbidden{"\r\n\0", 3};
  std::string text = to_text(*record.find(name));
  if (text.find_first_of(kForbidden) != std::string::npos) {
    throw input.invalid(fmt::format("an event's '{}' cannot hold a newline or a NUL", name));
  }
  record.erase(name);
  return text;
}

std::string item_event(const stream::Input& input, const Value& item) {
  if (!item.is_map()) return event("message", item);
  Map data = item.as_map();
  const bool has_id = item["id"].is_string() || item["id"].is_number();
  const std::string id_line = has_id ? fmt::format("id: {}\n", take_field(input, data, "id")) : "";
  const std::string name = item["type"].is_string() ? take_field(input, data, "type") : "message";
  return id_line + event(name, data);
}

std::string failure_event(const std::string& message) { return event("error", Map{{"message", message}}); }

class Encoder final : public Controller {
 public:
  Value invoke(ResourceContext& ctx, const Value& inputs) override {
    const stream::Input input{"Sse.Encoder", ctx, inputs};
    return Map{{"output", codec::frames_of(input, {item_event, failure_event}, ctx.log())}};
  }
};

}  // namespace

void install(Registry& registry) { registry.add_controller<Encoder>("sse-codec/Encoder"); }

}  // namespace ebb::modules::sse_codec

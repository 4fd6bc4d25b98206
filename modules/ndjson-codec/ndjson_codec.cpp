#include "ebb/controller.hpp"
#include "modules/codec/frames.hpp"

namespace ebb::modules::ndjson_codec {
namespace {

std::string item_line(const stream::Input&, const Value& item) { return to_json(item) + '\n'; }

std::string failure_line(const std::string& message) {
  return to_json(Map{{"type", "error"}, {"error", Map{{"message", message}}}}) + '\n';
}

class Encoder final : public Controller {
 public:
  Value invoke(ResourceContext& ctx, const Value& inputs) override {
    const stream::Input input{"Ndjson.Encoder", ctx, inputs};
    return Map{{"output", codec::frames_of(input, {item_line, failure_line}, ctx.log())}};
  }
};

}  // namespace

void install(Registry& registry) { registry.add_controller<Encoder>("ndjson-codec/Encoder"); }

}  // namespace ebb::modules::ndjson_codec

#include "ebb/controller.hpp"
#include "modules/stream/input.hpp"

namespace ebb::modules::octet_codec {
namespace {

std::optional<Value> next_bytes(const stream::Input& input) {
  std::optional<Value> item = input.next();
  if (!item || item->is_bytes()) return item;
  return Value::bytes(input.bytes_of(*item));
}

class Encoder final : public Controller {
 public:
  Value invoke(ResourceContext& ctx, const Value& inputs) override {
    const stream::Input input{"Octet.Encoder", ctx, inputs};
    return Map{{"output", input.through(next_bytes)}};
  }
};

class Decoder final : public Controller {
 public:
  Value invoke(ResourceContext& ctx, const Value& inputs) override {
    const stream::Input input{"Octet.Decoder", ctx, inputs};
    return Map{{"bytes", Value::bytes(input.read_bytes())}};
  }
};

}  // namespace

void install(Registry& registry) {
  registry.add_controller<Encoder>("octet-codec/Encoder");
  registry.add_controller<Decoder>("octet-codec/Decoder");
}

}  // namespace ebb::modules::octet_codec

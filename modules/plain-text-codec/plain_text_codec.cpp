#include "ebb/controller.hpp"
#include "ebb/text.hpp"
#include "modules/stream/input.hpp"

namespace ebb::modules::plain_text_codec {
namespace {

/// The bytes of the next item that has text. Language models stream `{delta}` records, then one whose `type`
/// is `finish` or `error`.
std::optional<Value> encode_next(const stream::Input& input) {
  while (const std::optional<Value> item = input.next()) {
    const Value& record = *item;
    if (record.is_bytes()) return record;
    const Value& text = record.is_map() ? record["delta"] : record;
    if (text.is_string()) return Value::bytes(text.as_string());
    if (record["type"] == "error") {
      const Value& message = record["error"]["message"];
      throw Error{"INTERNAL_ERROR", message.is_null() ? "the stream reported an error" : to_text(message)};
    }
    if (record["type"] != "finish") {
      throw input.invalid("unsupported item shape: it must be a string, bytes or {delta: string}");
    }
  }
  return std::nullopt;
}

class Encoder final : public Controller {
 public:
  Value invoke(ResourceContext& ctx, const Value& inputs) override {
    const stream::Input input{"PlainText.Encoder", ctx, inputs};
    return Map{{"output", input.through(encode_next)}};
  }
};

class Decoder final : public Controller {
 public:
  Value invoke(ResourceContext& ctx, const Value& inputs) override {
    const stream::Input input{"PlainText.Decoder", ctx, inputs};
    return Map{{"text", repair_utf8(input.read_bytes())}};
  }
};

}  // namespace

void install(Registry& registry) {
  registry.add_controller<Encoder>("plain-text-codec/Encoder");
  registry.add_controller<Decoder>("plain-text-codec/Decoder");
}

}  // namespace ebb::modules::plain_text_codec

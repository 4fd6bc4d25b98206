#include "sdk/tags.hpp"

#include <fmt/format.h>

#include "ebb/effects.hpp"
#include "rpc/tags.hpp"
#include "value/rewrite.hpp"
#include "value/text.hpp"

namespace ebb::sdk {
namespace {

class Local final : public Object, public Kept {
 public:
  using Kept::Kept;
  std::string_view type_name() const override { return "value that only its program has"; }
};

std::optional<Value> tag_of(const Value& value) {
  if (!value.is_object()) return rpc::tag_of_scalar(value);
  return rpc::tagged("local", dynamic_cast<const Local&>(*value.as_object()).id());
}

std::optional<Value> value_in(const Value& object, const std::shared_ptr<Discards>& released) {
  const Value& tag = object[rpc::kTag];
  if (!tag.is_string()) return std::nullopt;
  const Value& content = object["v"];
  std::optional<Value> value;
  if (rpc::is_tag_of_a_scalar(tag)) {
    value = rpc::scalar_in(tag, content);
  } else if (tag == "local") {
    if (content.is_int()) value = Value::object(std::make_shared<Local>(released, content.as_int()));
  } else {
    return std::nullopt;  // an SDK's own
  }
  if (!value)
    throw EffectError{"EFFECT_INVALID", fmt::format("a value tagged `{}` is malformed", to_text(tag))};
  return value;
}

}  // namespace

Value with_tags(const Value& value) { return rewrite(value, tag_of); }

Value without_tags(const Value& travelled, const std::shared_ptr<Discards>& released) {
  return rewrite(travelled, [&](const Value& part) { return value_in(part, released); });
}

}  // namespace ebb::sdk

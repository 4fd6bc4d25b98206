#include "sdk/tags.hpp"

#include <cmath>

#include <fmt/format.h>

#include "ebb/effects.hpp"
#include "value/parse_number.hpp"
#include "value/rewrite.hpp"
#include "value/text.hpp"

namespace ebb::sdk {
namespace {

constexpr std::string_view kTag = "$ebb";
/// JavaScript reads a larger one inexactly.
constexpr double kLargestSafeInteger = 9007199254740991.0;
constexpr std::int64_t kNanosInASecond = 1'000'000'000;

class Local final : public Object, public Kept {
 public:
  using Kept::Kept;
  std::string_view type_name() const override { return "value that only its program has"; }
};

Value tagged(std::string_view tag, Value content) { return Map{{kTag, tag}, {"v", std::move(content)}}; }

std::optional<Value> tag_of_double(double number) {
  if (std::isnan(number)) return tagged("float", "NaN");
  if (std::isinf(number)) return tagged("float", number > 0 ? "Infinity" : "-Infinity");
  if (std::trunc(number) != number) return std::nullopt;
  return tagged("float", fmt::format("{}", number));
}

std::optional<Value> tag_of(const Value& value) {
  switch (value.type()) {
    case Value::Type::Int:
    case Value::Type::Uint:
      if (std::abs(value.as_double()) <= kLargestSafeInteger) return std::nullopt;
      return tagged("int", to_json(value));
    case Value::Type::Double:
      return tag_of_double(value.as_double());
    case Value::Type::Bytes:
      return tagged("bytes", encode_base64(value.as_bytes()));
    case Value::Type::Timestamp:
      return tagged("time", List{value.as_timestamp().seconds, value.as_timestamp().nanos});
    case Value::Type::Duration:
      return tagged("duration", List{value.as_duration().seconds, value.as_duration().nanos});
    case Value::Type::Object:
      return tagged("local", dynamic_cast<const Local&>(*value.as_object()).id());
    default:
      return std::nullopt;
  }
}

template <class Number>
std::optional<Value> number_in(const Value& content) {
  const std::optional<Number> number = parse_number<Number>(to_text(content));
  return number ? std::optional<Value>{*number} : std::nullopt;
}

template <class Time>
std::optional<Value> time_in(const Value& content) {
  if (!content.is_list() || content.as_list().size() != 2) return std::nullopt;
  const Value& seconds = content.as_list()[0];
  const Value& nanos = content.as_list()[1];
  if (!seconds.is_int() || !nanos.is_int() || nanos.as_int() < 0 || nanos.as_int() >= kNanosInASecond)
    return std::nullopt;
  return Value{Time{seconds.as_int(), static_cast<std::int32_t>(nanos.as_int())}};
}

std::optional<Value> value_in(const Value& object, const std::shared_ptr<Discards>& released) {
  const Value& tag = object[kTag];
  if (!tag.is_string()) return std::nullopt;
  const Value& content = object["v"];
  std::optional<Value> value;
  if (tag == "int") {
    value = to_text(content).starts_with('-') ? number_in<std::int64_t>(content)
                                              : number_in<std::uint64_t>(content);
  } else if (tag == "float") {
    value = number_in<double>(content);
  } else if (tag == "bytes") {
    if (const auto bytes = decode_base64(to_text(content))) value = Value::bytes(*bytes);
  } else if (tag == "time") {
    value = time_in<Timestamp>(content);
  } else if (tag == "duration") {
    value = time_in<Duration>(content);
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

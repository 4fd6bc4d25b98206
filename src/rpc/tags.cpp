#include "rpc/tags.hpp"

#include <cmath>

#include <fmt/format.h>

#include "value/parse_number.hpp"
#include "value/text.hpp"

namespace ebb::rpc {
namespace {

/// JavaScript reads a larger one inexactly.
constexpr double kLargestSafeInteger = 9007199254740991.0;
constexpr std::int64_t kNanosInASecond = 1'000'000'000;

std::optional<Value> tag_of_double(double number) {
  if (std::isnan(number)) return tagged("float", "NaN");
  if (std::isinf(number)) return tagged("float", number > 0 ? "Infinity" : "-Infinity");
  if (std::trunc(number) != number) return std::nullopt;
  return tagged("float", fmt::format("{}", number));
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

}  // namespace

Value tagged(std::string_view tag, Value content) { return Map{{kTag, tag}, {"v", std::move(content)}}; }

std::optional<Value> tag_of_scalar(const Value& value) {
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
    default:
      return std::nullopt;
  }
}

bool is_tag_of_a_scalar(const Value& tag) {
  return tag == "int" || tag == "float" || tag == "bytes" || tag == "time" || tag == "duration";
}

std::optional<Value> scalar_in(const Value& tag, const Value& content) {
  if (tag == "int") {
    return to_text(content).starts_with('-') ? number_in<std::int64_t>(content)
                                             : number_in<std::uint64_t>(content);
  }
  if (tag == "float") return number_in<double>(content);
  if (tag == "time") return time_in<Timestamp>(content);
  if (tag == "duration") return time_in<Duration>(content);
  const std::optional<std::string> bytes = tag == "bytes" ? decode_base64(to_text(content)) : std::nullopt;
  return bytes ? std::optional{Value::bytes(*bytes)} : std::nullopt;
}

}  // namespace ebb::rpc

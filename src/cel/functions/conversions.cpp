// From one type to another.
#include <charconv>
#include <utility>

#include "cel/functions.hpp"
#include "cel/interpolation.hpp"
#include "cel/lexer.hpp"
#include "cel/objects.hpp"
#include "value/text.hpp"

namespace ebb::cel {
namespace {

Value unchanged(Call& call) { return call[0]; }

std::string_view without_plus(std::string_view number) {
  return number.starts_with('+') && !number.starts_with("+-") ? number.substr(1) : number;
}

/// Empty if the value is out of range, or is text that is not an integer.
template <class Integer>
std::optional<Integer> convert_integer(const Value& value) {
  if (value.is_string()) {
    const std::string_view digits = without_plus(value.as_string());
    Integer number = 0;
    const auto [stop, error] = std::from_chars(digits.begin(), digits.end(), number);
    return error == std::errc{} && stop == digits.end() ? std::optional{number} : std::nullopt;
  }
  if (value.is_double()) {
    constexpr double kAbove = std::is_signed_v<Integer> ? 0x1p63 : 0x1p64;
    constexpr double kBelow = std::is_signed_v<Integer> ? -0x1p63 : -1;
    const double number = value.as_double();
    return number > kBelow && number < kAbove ? std::optional{static_cast<Integer>(number)} : std::nullopt;
  }
  const auto narrow = [](auto number) {
    return std::in_range<Integer>(number) ? std::optional{static_cast<Integer>(number)} : std::nullopt;
  };
  return value.is_int() ? narrow(value.as_int()) : narrow(value.as_uint());
}

Value to_int(Call& call) {
  const auto number = convert_integer<std::int64_t>(call[0]);
  return number ? Value{*number} : call.fail("cannot convert to int: not a 64-bit integer");
}

Value to_uint(Call& call) {
  const auto number = convert_integer<std::uint64_t>(call[0]);
  return number ? Value::uint(*number) : call.fail("cannot convert to uint: not an unsigned 64-bit integer");
}

Value text_to_double(Call& call) {
  const auto number = read_double(without_plus(call.text(0)));
  return number ? Value{*number} : call.fail("cannot convert to double: the text is not a number");
}

Value text_to_bool(Call& call) {
  for (const std::string_view spelling : {"1", "t", "true", "TRUE", "True"}) {
    if (call.text(0) == spelling) return true;
  }
  for (const std::string_view spelling : {"0", "f", "false", "FALSE", "False"}) {
    if (call.text(0) == spelling) return false;
  }
  return call.fail("cannot convert to bool: the text is neither true nor false");
}

Value scalar_to_string(Call& call) {
  std::string text;
  append_interpolated(text, call[0]);
  return text;
}

Value bytes_to_string(Call& call) { return repair_utf8(call[0].as_bytes()); }

}  // namespace

std::vector<Function> conversion_functions() {
  return {
      {"dyn(dyn): dyn", unchanged},
      {"type(dyn): type", [](Call& call) { return TypeValue::of(call[0]); }},
      {"bool(bool): bool", unchanged},
      {"bool(string): bool", text_to_bool},
      {"int(number|string): int", to_int},
      {"uint(number|string): uint", to_uint},
      {"double(number): double", [](Call& call) { return Value{call[0].as_double()}; }},
      {"double(string): double", text_to_double},
      {"string(string): string", unchanged},
      {"string(number|bool|duration): string", scalar_to_string},
      {"string(bytes): string", bytes_to_string},
      {"bytes.string(): string", bytes_to_string},
      {"bytes(bytes): bytes", unchanged},
      {"bytes(string): bytes", [](Call& call) { return Value::bytes(call.text(0)); }},
      {"timestamp(timestamp): timestamp", unchanged},
      {"duration(duration): duration", unchanged},
  };
}

}  // namespace ebb::cel

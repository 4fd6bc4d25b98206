// string.format(list), with the verbs %s, %d, %f, %e, %b, %o, %x and %X.
#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>

#include <fmt/format.h>

#include "cel/functions.hpp"
#include "cel/interpolation.hpp"
#include "cel/objects.hpp"
#include "value/text.hpp"

namespace ebb::cel {
namespace {

constexpr unsigned kDefaultPrecision = 6;
constexpr unsigned kMaxPrecision = 100;

std::string display_text(const Value& value) {
  std::vector<std::string> parts;
  if (value.is_list()) {
    for (const Value& element : value.as_list()) parts.push_back(display_text(element));
    return fmt::format("[{}]", fmt::join(parts, ", "));
  }
  if (value.is_map()) {
    std::vector<std::pair<std::string, const Value*>> entries;
    for (const auto& entry : value.as_map()) entries.emplace_back(display_text(entry.key), &entry.value);
    std::ranges::sort(entries);
    for (const auto& [key, member] : entries) parts.push_back(key + ": " + display_text(*member));
    return fmt::format("{{{}}}", fmt::join(parts, ", "));
  }
  if (value.is_null()) return "null";
  if (value.is_bytes()) return repair_utf8(value.as_bytes());
  if (const auto* type = value.object_if<TypeValue>()) return type->name();
  std::string text;
  append_interpolated(text, value);
  return text;
}

std::optional<std::string> digits_in_base(char verb, const Value& value) {
  const std::string pattern{'{', ':', verb, '}'};
  if (value.is_int()) return fmt::format(fmt::runtime(pattern), value.as_int());
  if (value.is_uint()) return fmt::format(fmt::runtime(pattern), value.as_uint());
  if (verb == 'b' && value.is_bool()) return value.as_bool() ? "1" : "0";
  if ((verb != 'x' && verb != 'X') || (!value.is_string() && !value.is_bytes())) return std::nullopt;
  const std::string_view text = value.is_string() ? value.as_string() : value.as_bytes();
  const std::span bytes{reinterpret_cast<const unsigned char*>(text.data()), text.size()};
  return verb == 'x' ? encode_hex(text) : fmt::format("{:02X}", fmt::join(bytes, ""));
}

/// Empty if the verb is unknown, or does not apply to the value.
std::optional<std::string> apply_verb(char verb, unsigned precision, const Value& value) {
  if (verb == 's') return display_text(value);
  if (verb == 'b' || verb == 'o' || verb == 'x' || verb == 'X') return digits_in_base(verb, value);
  if ((verb != 'd' && verb != 'f' && verb != 'e') || !value.is_number()) return std::nullopt;
  if (verb == 'd' || !std::isfinite(value.as_double())) return display_text(value);
  return verb == 'f' ? fmt::format("{:.{}f}", value.as_double(), precision)
                     : fmt::format("{:.{}e}", value.as_double(), precision);
}

/// Removes ".N" from the front of `rest`, if it is there.
std::optional<unsigned> take_precision(std::string_view& rest) {
  unsigned precision = kDefaultPrecision;
  if (!rest.starts_with('.')) return precision;
  const auto [stop, error] = std::from_chars(rest.begin() + 1, rest.end(), precision);
  rest.remove_prefix(stop - rest.begin());
  return error == std::errc{} && precision <= kMaxPrecision ? std::optional{precision} : std::nullopt;
}

Value format_with_verbs(Call& call) {
  call.budget.expand(call[1]);
  const Value* argument = call.list(1).begin();
  std::string out;
  std::string_view rest = call.text(0);
  for (auto percent = rest.find('%'); percent != std::string_view::npos; percent = rest.find('%')) {
    out += rest.substr(0, percent);
    rest.remove_prefix(percent + 1);
    const auto precision = take_precision(rest);
    if (!precision) return call.fail(fmt::format("a precision must be from 0 to {}", kMaxPrecision));
    if (rest.empty()) return call.fail("the text ends in a %; write %% for a percent sign");
    const char verb = rest.front();
    rest.remove_prefix(1);
    if (verb == '%') {
      out += '%';
      continue;
    }
    if (argument == call.list(1).end()) return call.fail("there are more verbs than arguments");
    const auto text = apply_verb(verb, *precision, *argument);
    if (!text)
      return call.fail(fmt::format("a verb is unknown, or does not apply to its {}", argument->type_name()));
    call.budget.build(text->size());
    out += *text;
    ++argument;
  }
  return out.append(rest);
}

}  // namespace

std::vector<Function> format_functions() { return {{"string.format(list): string", format_with_verbs}}; }

}  // namespace ebb::cel

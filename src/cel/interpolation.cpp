#include "cel/interpolation.hpp"

#include <cmath>

#include "value/text.hpp"

namespace ebb::cel {
namespace {

constexpr std::string_view kOpener = "${{";
constexpr std::string_view kCloser = "}}";

/// The closer of an expression that starts at `from`, passing over its strings and map literals.
std::size_t find_balanced_closer(std::string_view text, std::size_t from) {
  std::size_t open_braces = 0;
  char quote = 0;
  for (std::size_t i = from; i < text.size(); ++i) {
    const char c = text[i];
    const std::string_view rest = text.substr(i);
    if (quote != 0) {
      if (c == '\\') ++i;
      if (c == quote) quote = 0;
    } else if (c == '\'' || c == '"') {
      quote = c;
    } else if (rest.starts_with(kOpener)) {
      break;
    } else if (c == '{') {
      ++open_braces;
    } else if (c == '}') {
      if (open_braces == 0) return rest.starts_with(kCloser) ? i : std::string_view::npos;
      --open_braces;
    }
  }
  return std::string_view::npos;
}

}  // namespace

std::vector<TextPart> split_interpolations(std::string_view text) {
  std::vector<TextPart> parts;
  std::size_t literal_start = 0;
  const auto add_literal_up_to = [&](std::size_t end) {
    if (end > literal_start)
      parts.push_back({false, text.substr(literal_start, end - literal_start), literal_start});
  };
  // After one unbalanced expression the first closer always counts, which keeps the time linear.
  bool balanced = true;
  for (std::size_t open = text.find(kOpener); open != std::string_view::npos;) {
    const std::size_t start = open + kOpener.size();
    std::size_t close = balanced ? find_balanced_closer(text, start) : std::string_view::npos;
    balanced = close != std::string_view::npos;
    if (!balanced) close = text.find(kCloser, start);
    if (close == std::string_view::npos) break;
    if (close > start) {
      add_literal_up_to(open);
      const std::string_view inner = text.substr(start, close - start);
      const std::string_view expression = trim(inner);
      parts.push_back(
          {true, expression, expression.empty() ? start : start + (expression.data() - inner.data())});
      literal_start = close + kCloser.size();
    }
    open = text.find(kOpener, close);
  }
  add_literal_up_to(text.size());
  return parts;
}

const TextPart* sole_expression(const std::vector<TextPart>& parts) {
  const TextPart* expression = nullptr;
  for (const TextPart& part : parts) {
    if (part.is_expression ? expression != nullptr : !trim(part.text).empty()) return nullptr;
    if (part.is_expression) expression = &part;
  }
  return expression;
}

void append_interpolated(std::string& out, const Value& value) {
  if (value.is_string()) {
    out += value.as_string();
  } else if (value.is_list()) {
    for (const Value& element : value.as_list()) {
      if (&element != value.as_list().begin()) out += ',';
      append_interpolated(out, element);
    }
  } else if (value.is_double() && !std::isfinite(value.as_double())) {
    if (value.as_double() < 0) out += '-';
    out += std::isnan(value.as_double()) ? "NaN" : "Infinity";
  } else if (value.is_timestamp()) {
    out += format_timestamp(value.as_timestamp());
  } else if (value.is_duration()) {
    out += format_duration(value.as_duration());
  } else if (value.is_bytes()) {
    out += encode_base64(value.as_bytes());
  } else if (!value.is_null()) {
    out += to_text(value);
  }
}

}  // namespace ebb::cel

#include "mcp/message.hpp"

#include <algorithm>
#include <charconv>

#include "ebb/error.hpp"
#include "value/json_limits.hpp"
#include "value/text.hpp"

namespace ebb::mcp {
namespace {

constexpr std::size_t kMostValuesAndKeys = 8'000'000;
constexpr std::size_t kEscapeSize = std::string_view{R"(\uD800)"}.size();

enum class Surrogate { None, High, Low };

Surrogate surrogate_at(std::string_view json, std::size_t offset) {
  const std::string_view escape = json.substr(offset, kEscapeSize);
  if (escape.size() < kEscapeSize || !escape.starts_with(R"(\u)")) return Surrogate::None;
  unsigned unit = 0;
  std::from_chars(escape.begin() + 2, escape.end(), unit, 16);
  if (unit < 0xD800 || unit > 0xDFFF) return Surrogate::None;
  return unit < 0xDC00 ? Surrogate::High : Surrogate::Low;
}

struct Reading {
  Value value;
  bool was_repaired;
};

/// JavaScript writes half of a pair where it has cut a string inside a character.
Reading read_json(std::string_view text) {
  std::string repaired = is_utf8(text) ? "" : repair_utf8(text);
  if (!repaired.empty()) text = repaired;
  for (std::size_t at = text.find('\\'); at != std::string_view::npos; at = text.find('\\', at + 2)) {
    const Surrogate half = surrogate_at(text, at);
    if (half == Surrogate::High && surrogate_at(text, at + kEscapeSize) == Surrogate::Low) {
      at += kEscapeSize;
    } else if (half != Surrogate::None) {
      if (repaired.empty()) text = repaired.assign(text);
      std::ranges::copy(std::string_view{R"(\uFFFD)"}, &repaired[at]);
    }
  }
  return {parse_json_within(text, kMostValuesAndKeys), !repaired.empty()};
}

}  // namespace

Message Message::parse(std::string text) {
  auto [value, was_repaired] = read_json(text);
  if (value.is_list()) {
    throw Error{"ERR_INVALID_MESSAGE", "a batch is not supported: send each message by itself"};
  }
  return checked(std::move(text), std::move(value), was_repaired);
}

std::vector<Message> Message::parse_all(std::string text) {
  auto [value, was_repaired] = read_json(text);
  std::vector<Message> messages;
  if (value.is_list()) {
    for (const Value& member : value.as_list()) messages.push_back(checked(to_json(member), member, false));
  } else {
    messages.push_back(checked(std::move(text), std::move(value), was_repaired));
  }
  return messages;
}

Message Message::checked(std::string text, Value value, bool was_repaired) {
  const bool is_message =
      value["jsonrpc"] == "2.0" &&
      (value["method"].is_string() || value["error"].is_map() || value.as_map().contains("result"));
  if (!is_message) {
    throw Error{"ERR_INVALID_MESSAGE",
                R"(a message must be one object, with "jsonrpc": "2.0" and a method, a result or an error)"};
  }
  text.erase(0, text.size() - without_byte_order_mark(text).size());
  // JSON has these only between its tokens.
  std::ranges::replace_if(text, [](char c) { return c == '\n' || c == '\r'; }, ' ');
  Message message{std::move(text), std::move(value)};
  message.was_repaired_ = was_repaired;
  return message;
}

Message Message::of(Value value) {
  std::string text = to_json(value);
  return {std::move(text), std::move(value)};
}

Message Message::request(Value id, Value method, Value params) {
  return of(Map{{"jsonrpc", "2.0"},
                {"id", std::move(id)},
                {"method", std::move(method)},
                {"params", std::move(params)}});
}

Message Message::notification(Value method, Value params) {
  return of(Map{{"jsonrpc", "2.0"}, {"method", std::move(method)}, {"params", std::move(params)}});
}

Message Message::answer(Value id, Value result) {
  return of(Map{{"jsonrpc", "2.0"}, {"id", std::move(id)}, {"result", std::move(result)}});
}

Message Message::failure(Value id, const rpc::Fault& fault) {
  Map error{{"code", fault.code}, {"message", fault.message}};
  if (!fault.data.is_null()) error.set("data", fault.data);
  return of(Map{{"jsonrpc", "2.0"}, {"id", std::move(id)}, {"error", std::move(error)}});
}

Message Message::refusal(Value id, const rpc::Fault& fault) {
  Message message = failure(std::move(id), fault);
  message.is_refusal_ = true;
  return message;
}

}  // namespace ebb::mcp

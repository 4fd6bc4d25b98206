#include "mcp/message.hpp"

#include <algorithm>

#include "ebb/error.hpp"

namespace ebb::mcp {

Message Message::parse(std::string text) {
  Value value = parse_json(text);
  const bool is_message =
      value["jsonrpc"] == "2.0" &&
      (value["method"].is_string() || value["error"].is_map() || value.as_map().contains("result"));
  if (!is_message) {
    throw Error{"ERR_INVALID_MESSAGE",
                R"(a message must be one object, with "jsonrpc": "2.0" and a method, a result or an error)"};
  }
  // JSON has these only between its tokens.
  std::ranges::replace_if(text, [](char c) { return c == '\n' || c == '\r'; }, ' ');
  return {std::move(text), std::move(value)};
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

}  // namespace ebb::mcp

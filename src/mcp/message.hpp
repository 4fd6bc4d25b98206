// One JSON-RPC message of MCP, kept as it was written so that it can be passed on unchanged.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "ebb/value.hpp"
#include "mcp/revisions.hpp"
#include "rpc/peer.hpp"

namespace ebb::mcp {

inline constexpr std::size_t kLongestMessage = std::size_t{64} << 20;

class Message {
 public:
  /// Throws ERR_INVALID_JSON, or ERR_INVALID_MESSAGE for JSON that is no request, notification or answer.
  /// Half of a surrogate pair, or a byte that is not UTF-8, is U+FFFD in the value and stays in the text.
  static Message parse(std::string text);
  /// The same, but it also takes a batch, which revision 2025-03-26 allowed.
  static std::vector<Message> parse_all(std::string text);
  static Message of(Value value);
  static Message request(Value id, Value method, Value params);
  static Message notification(Value method, Value params);
  static Message answer(Value id, Value result);
  static Message failure(Value id, const rpc::Fault& fault);
  /// The error that came with an HTTP status by which a server turns a request away.
  static Message refusal(Value id, const rpc::Fault& fault);

  /// One line, without its end.
  const std::string& text() const { return text_; }
  const Value& value() const { return value_; }
  /// True if the value has U+FFFD where the text has something else.
  bool was_repaired() const { return was_repaired_; }

  /// Each is null where the message has none.
  const Value& id() const { return value_["id"]; }
  const Value& method() const { return value_["method"]; }
  const Value& params() const { return value_["params"]; }
  const Value& result() const { return value_["result"]; }
  const Value& error() const { return value_["error"]; }
  /// The one that a modern request names in its `_meta`.
  const Value& revision() const { return params()["_meta"][meta::kProtocolVersion]; }

  bool is_answer() const { return method().is_null(); }
  bool is_request() const { return !is_answer() && !id().is_null(); }
  /// No other error shows that nothing was done: a tool may fail with any code, after any amount of work.
  bool is_refusal() const { return is_refusal_; }

 private:
  static Message checked(std::string text, Value value, bool was_repaired);
  Message(std::string text, Value value) : text_{std::move(text)}, value_{std::move(value)} {}

  std::string text_;
  Value value_;
  bool was_repaired_ = false;
  bool is_refusal_ = false;
};

}  // namespace ebb::mcp

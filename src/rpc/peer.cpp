#include "rpc/peer.hpp"

#include "ebb/error.hpp"
#include "value/json_limits.hpp"
#include "value/text.hpp"

namespace ebb::rpc {
namespace {

constexpr std::size_t kLongestMessage = std::size_t{512} << 20;
constexpr std::size_t kMostValuesInAMessage = std::size_t{64} << 20;
constexpr std::size_t kLargestKeptLine = std::size_t{1} << 20;
constexpr std::chrono::seconds kPatienceForALastWord{1};
constexpr const char* kNotAMessage = "ERR_INVALID_MESSAGE";

}  // namespace

Fault Fault::from(const Value& error) {
  return {error["code"].is_int() ? error["code"].as_int() : kServerError, to_text(error["message"]),
          error["data"]};
}

Peer::Call::Call(Peer& peer, std::string_view method, const Value& params)
    : peer_{peer}, id_{++peer.last_id_} {
  peer_.send({{"id", id_}, {"method", method}, {"params", params}});
  peer_.calls_.emplace(id_, this);
}

Answer Peer::Call::wait(const CancellationToken& cancellation) {
  answered_.wait(cancellation);
  return std::move(answer_);
}

Peer::Peer(io::Descriptor socket) : lines_{std::move(socket), kLongestMessage} {}

void Peer::serve(const std::function<void(Request)>& handle) {
  try {
    while (const std::optional<std::string_view> line = lines_.receive()) {
      if (!trim(*line).empty()) take(parse_json_within(*line, kMostValuesInAMessage), handle);
    }
  } catch (const Error& error) {
    // It may have been an answer, which its caller would wait for for ever.
    send_fault(nullptr, {error.code() == kNotAMessage ? kInvalidRequest : kParseError, error.message(),
                         Map{{"code", error.code()}}});
    lines_.hang_up(io::after(kPatienceForALastWord));
  }
}

void Peer::take(const Value& message, const std::function<void(Request)>& handle) {
  if (message["jsonrpc"] != "2.0")
    throw Error{kNotAMessage, R"(a message must be one object, with "jsonrpc": "2.0")"};
  const Value& id = message["id"];
  if (message["method"].is_string()) return handle({id, message["method"], message["params"]});

  const Value& error = message["error"];
  if (error.is_null() && !message.as_map().contains("result"))
    throw Error{kNotAMessage, "a message must have a method, a result or an error"};
  const auto found = id.is_int() ? calls_.find(id.as_int()) : calls_.end();
  if (found == calls_.end()) return;  // its caller has given up
  Call& call = *calls_.extract(found).mapped();
  call.answer_ = error.is_null() ? Answer{message["result"]} : Answer{.fault = Fault::from(error)};
  call.answered_.set();
}

void Peer::answer(const Value& id, const Value& result) {
  if (!id.is_null()) send({{"id", id}, {"result", result}});
}

void Peer::fail(const Value& id, const Fault& fault) {
  if (!id.is_null()) send_fault(id, fault);
}

void Peer::notify(std::string_view method, const Value& params) {
  send({{"method", method}, {"params", params}});
}

void Peer::send_fault(const Value& id, const Fault& fault) {
  send({{"id", id}, {"error", Map{{"code", fault.code}, {"message", fault.message}, {"data", fault.data}}}});
}

void Peer::send(std::initializer_list<Member> members) {
  line_ = R"({"jsonrpc":"2.0")";
  for (const auto& [name, value] : members) {
    line_.append(",\"").append(name).append("\":");
    append_json(line_, value);
  }
  line_ += '}';
  lines_.send(line_);
  if (line_.capacity() > kLargestKeptLine) std::string{}.swap(line_);
}

}  // namespace ebb::rpc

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

Peer::Call::~Call() {
  const std::lock_guard lock{peer_.mutex_};
  peer_.calls_.erase(id_);
}

void Peer::Call::send(std::string_view method, const Value& params) {
  {
    const std::lock_guard lock{peer_.mutex_};
    if (!peer_.lines_) return settle({.is_lost = true});
    peer_.calls_.emplace(id_, this);
  }
  peer_.send({{"id", id_}, {"method", method}, {"params", params}});
}

Answer Peer::Call::wait(const CancellationToken& cancellation) {
  answered_.wait(cancellation);
  return std::move(answer_);
}

void Peer::Call::settle(Answer answer) {
  answer_ = std::move(answer);
  answered_.set();
}

void Peer::open(io::Descriptor socket) {
  auto lines = std::make_unique<Lines>(std::move(socket), kLongestMessage);
  const std::lock_guard lock{mutex_};
  lines_ = std::move(lines);
}

std::string Peer::serve(const std::function<void(Request)>& handle) {
  try {
    while (const std::optional<std::string_view> line = lines_->receive()) {
      if (!trim(*line).empty()) take(parse_json_within(*line, kMostValuesInAMessage), handle);
    }
    return {};
  } catch (const Error& error) {
    // It may have been an answer, which its caller would wait for for ever.
    send_fault(nullptr, {error.code() == kNotAMessage ? kInvalidRequest : kParseError, error.message(),
                         Map{{"code", error.code()}}});
    hang_up();
    return error.message();
  }
}

void Peer::hang_up() { lines_->hang_up(io::after(kPatienceForALastWord)); }

void Peer::close() {
  std::unique_ptr<Lines> lines;  // its destructor waits, so it outlasts the lock
  const std::lock_guard lock{mutex_};
  lines = std::move(lines_);
  for (const auto& [id, call] : std::exchange(calls_, {})) call->settle({.is_lost = true});
}

void Peer::take(const Value& message, const std::function<void(Request)>& handle) {
  if (message["jsonrpc"] != "2.0")
    throw Error{kNotAMessage, R"(a message must be one object, with "jsonrpc": "2.0")"};
  const Value& id = message["id"];
  if (message["method"].is_string()) return handle({id, message["method"], message["params"]});

  const Value& error = message["error"];
  if (error.is_null() && !message.as_map().contains("result"))
    throw Error{kNotAMessage, "a message must have a method, a result or an error"};
  const std::lock_guard lock{mutex_};
  const auto found = id.is_int() ? calls_.find(id.as_int()) : calls_.end();
  if (found == calls_.end()) return;  // its caller has given up
  Call& call = *calls_.extract(found).mapped();
  call.settle(error.is_null() ? Answer{message["result"]} : Answer{.fault = Fault::from(error)});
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
  thread_local std::string line;
  line = R"({"jsonrpc":"2.0")";
  for (const auto& [name, value] : members) {
    line.append(",\"").append(name).append("\":");
    append_json(line, value);
  }
  line += '}';
  if (const std::lock_guard lock{mutex_}; lines_) lines_->send(line);
  if (line.capacity() > kLargestKeptLine) std::string{}.swap(line);
}

}  // namespace ebb::rpc

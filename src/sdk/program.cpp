#include "sdk/program.hpp"

#include "context/sending.hpp"
#include "sdk/errors.hpp"
#include "sdk/tags.hpp"

namespace ebb::sdk {

Program::Serving::Serving(Program& program, const rpc::Request& request) : program_{program} {
  program_.served_[io::fiber_id()] = &request;
}

Program::Program(rpc::Peer& peer)
    : peer_{peer},
      sending_recorded_{io::spawn([this] { recorded_->keep_sending(peer_, ending_.token()); })},
      sending_released_{io::spawn([this] { released_->keep_sending(peer_, ending_.token()); })} {}

const rpc::Request* Program::served() const {
  const auto found = served_.find(io::fiber_id());
  return found == served_.end() ? nullptr : found->second;
}

Value Program::call(std::string_view method, Map params) {
  return exchange(method, std::move(params), nullptr);
}

Value Program::send(std::string_view method, Map params) {
  return exchange(method, std::move(params), &InvokeContext::current().sending()->witness);
}

const InvokeContext* Program::context_of(const Value& callback) const {
  const auto found = callback.is_int() ? contexts_.find(callback.as_int()) : contexts_.end();
  return found == contexts_.end() ? nullptr : found->second;
}

Value Program::read(const Value& travelled) const { return without_tags(travelled, released_); }

Value Program::exchange(std::string_view method, Map params, std::shared_ptr<void>* witness) {
  if (is_gone_) throw Error{std::string{kCancelledCode}, "the program had ended, so nothing was sent"};
  if (const rpc::Request* request = served()) params.set("for", request->id);
  rpc::Peer::Call call{peer_, method, std::move(params)};
  if (witness) *witness = std::make_shared<Kept>(recorded_, call.id());

  contexts_.emplace(call.id(), &InvokeContext::current());
  rpc::Answer answer = await(call);
  contexts_.erase(call.id());
  if (answer.fault) throw ProgramError{*answer.fault, call.id()};
  return std::move(answer.result);
}

rpc::Answer Program::await(rpc::Peer::Call& call) {
  try {
    return call.wait(InvokeContext::current().cancellation());
  } catch (const Error&) {
    peer_.notify("cancel", Map{{"id", call.id()}});
  }
  return call.wait();
}

}  // namespace ebb::sdk

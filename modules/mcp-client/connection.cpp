#include "modules/mcp-client/connection.hpp"

#include <fmt/format.h>

#include "context/reporting.hpp"
#include "io/sync.hpp"

namespace ebb::modules::mcp_client {
namespace {

Error closed_error() {
  return {mcp::kTransportError, "The request was not sent, because the MCP client has stopped"};
}

}  // namespace

struct Connection::Call {
  /// Once it is set, there is an answer or a failure.
  io::Event settled;
  std::optional<mcp::Message> answer;
  std::exception_ptr failure;
  // The link and the caller each set their own flag and then read the other's. So a caller that gives up
  // either learns that the request may have left, or has kept it from leaving.
  std::atomic<bool> may_have_left = false;
  std::atomic<bool> is_given_up = false;
};

Connection::Connection(const Route& route) : route_{route} {
  const auto on_unanswered = [this](const Value& id, std::exception_ptr error) {
    if (const std::shared_ptr<Call> call = take_call(id)) {
      call->failure = std::move(error);
      call->settled.set();
    }
  };
  const auto on_end = [this](const std::string& why) {
    has_ended_ = true;
    route_.log.warn(why);
  };
  route_.home.run([&] {
    link_ =
        route_.open_link({.on_message = [this](mcp::Message message) { take_message(std::move(message)); },
                          .on_unanswered = on_unanswered,
                          .on_end = on_end,
                          .log = route_.log});
  });
}

Connection::~Connection() {
  close();
  route_.home.run([this] { link_.reset(); });
}

void Connection::close() {
  std::unique_lock lock{mutex_};
  if (std::exchange(is_closed_, true)) return;
  lock.unlock();
  route_.home.run([this] { link_->close(route_.grace); });
  // The link has reported all that it took. These came too late for it.
  lock.lock();
  for (const auto& [id, call] : std::exchange(calls_, {})) {
    call->failure = std::make_exception_ptr(closed_error());
    call->settled.set();
  }
}

mcp::Message Connection::ask(std::string_view method, Value params, std::chrono::milliseconds timeout,
                             std::string session_id) {
  const InvokeContext& context = InvokeContext::current();
  context.cancellation().throw_if_cancelled();
  const auto request = mcp::Message::request(++last_id_, method, std::move(params));
  const std::shared_ptr<Call> call = enter_call(request.id().as_int());
  const auto may_leave = [call, context] {
    call->may_have_left = true;
    return !call->is_given_up && may_send(context);
  };
  link_->send(request, {may_leave, session_id});

  try {
    call->settled.wait_until(io::after(timeout), context.cancellation());
  } catch (const Error&) {
    // ignored: give_up() says it, with the doubt that is due
  }
  if (take_call(request.id())) throw give_up(request, *call, timeout, std::move(session_id));
  call->settled.wait();
  if (call->answer) return std::move(*call->answer);
  // If the server has gone, the link says so in this same turn of its loop, and the next call must know.
  route_.home.run([] {});
  std::rethrow_exception(call->failure);
}

void Connection::notify(std::string_view method, Map params, std::string session_id) {
  link_->send(mcp::Message::notification(method, std::move(params)),
              {.session_id = std::move(session_id), .patience = route_.timeout});
}

Error Connection::give_up(const mcp::Message& request, Call& call, std::chrono::milliseconds timeout,
                          std::string session_id) {
  call.is_given_up = true;
  const bool in_doubt = call.may_have_left;
  // Nothing may come between a handshake's messages.
  if (request.method() != "initialize" && request.method() != "server/discover") {
    notify("notifications/cancelled", {{"requestId", request.id()}}, std::move(session_id));
  }
  const CancellationToken& cancellation = InvokeContext::current().cancellation();
  if (cancellation.is_cancelled())
    return {std::string{kCancelledCode}, cancellation.reason(), {.in_doubt = in_doubt}};
  return {mcp::kTransportError,
          fmt::format("The MCP server did not answer {} within {}ms", request.method().as_string(),
                      timeout.count()),
          {.in_doubt = in_doubt}};
}

std::shared_ptr<Connection::Call> Connection::enter_call(std::int64_t id) {
  const std::lock_guard lock{mutex_};
  if (is_closed_) throw closed_error();
  return calls_[id] = std::make_shared<Call>();
}

std::shared_ptr<Connection::Call> Connection::take_call(const Value& id) {
  if (!id.is_int()) return nullptr;
  const std::lock_guard lock{mutex_};
  auto entry = calls_.extract(id.as_int());
  return entry ? std::move(entry.mapped()) : nullptr;
}

// This client declares no capability, so a ping is all that a server may ask of it.
void Connection::take_message(mcp::Message message) {
  if (message.is_request()) {
    link_->send(
        message.method() == "ping"
            ? mcp::Message::answer(message.id(), Map{})
            : mcp::Message::failure(message.id(), {rpc::kMethodNotFound, "This client only calls tools"}));
  } else if (!message.is_answer()) {
    route_.log.debug("The MCP server sent a notification",
                     {{"method", message.method()}, {"params", message.params()}});
  } else if (const std::shared_ptr<Call> call = take_call(message.id())) {
    call->answer = std::move(message);
    call->settled.set();
  } else if (message.id().is_null()) {
    route_.log.warn("The MCP server reported an error of no request", {{"error", message.error()}});
  }
}

}  // namespace ebb::modules::mcp_client

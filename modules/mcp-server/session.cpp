#include "modules/mcp-server/session.hpp"

#include "ebb/context.hpp"
#include "modules/mcp-server/rejection.hpp"

namespace ebb::modules::mcp_server {

Session::InHand::InHand(Session& session, const Value& id, const CancellationToken& parent)
    : session_{session}, key_{to_json(id)}, source_{parent} {
  const std::lock_guard lock{session_.mutex_};
  if (!session_.in_hand_.try_emplace(key_, source_).second) {
    throw Rejection{{rpc::kInvalidRequest, "A request with this id has not been answered yet"}, 400};
  }
}

Session::InHand::~InHand() {
  const std::lock_guard lock{session_.mutex_};
  session_.in_hand_.erase(key_);
}

Client Session::client() const {
  const std::lock_guard lock{mutex_};
  return client_;
}

void Session::introduce(Client client) {
  const std::lock_guard lock{mutex_};
  client_ = std::move(client);
}

std::size_t Session::requests_in_hand() const {
  const std::lock_guard lock{mutex_};
  return in_hand_.size();
}

std::optional<mcp::Message> Session::ask(const Value& method, const Value& params, const Send& send) {
  Awaited awaited;
  std::unique_lock lock{mutex_};
  if (!expects_answers_) return std::nullopt;
  const std::int64_t id = ++last_asked_;
  awaited_.emplace(id, &awaited);
  lock.unlock();
  try {
    send(mcp::Message::request(id, method, params));
    awaited.settled.wait(InvokeContext::current().cancellation());
  } catch (...) {
    lock.lock();
    awaited_.erase(id);
    throw;
  }
  return std::move(awaited.answer);
}

void Session::expect_no_answers() {
  const std::lock_guard lock{mutex_};
  expects_answers_ = false;
  for (const auto& [id, awaited] : std::exchange(awaited_, {})) awaited->settled.set();
}

void Session::take(const mcp::Message& message) {
  if (message.method() == "notifications/cancelled") return cancel(message.params()["requestId"]);
  if (!message.is_answer() || !message.id().is_int()) return;
  const std::lock_guard lock{mutex_};
  if (const auto found = awaited_.extract(message.id().as_int())) {
    found.mapped()->answer = message;
    found.mapped()->settled.set();
  }
}

void Session::cancel(const Value& id) {
  std::unique_lock lock{mutex_};
  const auto found = in_hand_.find(to_json(id));
  if (found == in_hand_.end()) return;
  const CancellationSource source = found->second;
  lock.unlock();
  source.cancel("The client cancelled the request");
}

void Session::cancel_all(const std::string& reason) {
  std::unique_lock lock{mutex_};
  const auto requests = in_hand_;
  lock.unlock();
  for (const auto& [id, source] : requests) source.cancel(reason);
}

}  // namespace ebb::modules::mcp_server

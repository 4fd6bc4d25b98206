#include "modules/mcp-server/sessions.hpp"

#include <fmt/format.h>

#include "modules/mcp-server/rejection.hpp"
#include "value/random.hpp"

namespace ebb::modules::mcp_server {

std::shared_ptr<Session> Sessions::open() {
  const auto session = std::make_shared<Session>(uuid_v4());
  const std::lock_guard lock{mutex_};
  drop_expired();
  if (queue_.size() >= most_) {
    throw Rejection{
        {rpc::kServerError, fmt::format("The server has {} sessions, which is its `maxSessions`", most_)},
        503};
  }
  by_id_.emplace(session->id(), queue_.insert(queue_.end(), {session, io::after(timeout_)}));
  return session;
}

std::shared_ptr<Session> Sessions::find(std::string_view id) {
  const std::lock_guard lock{mutex_};
  drop_expired();
  const auto found = by_id_.find(id);
  if (found == by_id_.end()) return nullptr;
  renew(found->second);
  return found->second->session;
}

void Sessions::end(Session& session) {
  {
    const std::lock_guard lock{mutex_};
    if (const auto found = by_id_.extract(session.id())) queue_.erase(found.mapped());
  }
  session.cancel_all("The client ended its session");
}

void Sessions::renew(Queue::iterator kept) {
  kept->expires = io::after(timeout_);
  queue_.splice(queue_.end(), queue_, kept);
}

void Sessions::drop_expired() {
  const io::Deadline now = io::Clock::now();
  while (!queue_.empty() && queue_.front().expires < now) {
    const Session& oldest = *queue_.front().session;
    if (oldest.requests_in_hand() > 0) {
      renew(queue_.begin());
    } else {
      by_id_.erase(oldest.id());
      queue_.pop_front();
    }
  }
}

}  // namespace ebb::modules::mcp_server

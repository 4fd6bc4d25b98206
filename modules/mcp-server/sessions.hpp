// The sessions of a `stateful` endpoint, bounded in number and in life. Any thread may use it.
#pragma once

#include <list>
#include <map>
#include <memory>

#include "modules/mcp-server/session.hpp"

namespace ebb::modules::mcp_server {

class Sessions {
 public:
  Sessions(std::size_t most, std::chrono::milliseconds timeout) : most_{most}, timeout_{timeout} {}

  /// Throws a Rejection at the limit: no client loses its session to another.
  std::shared_ptr<Session> open();
  /// Null if it has ended, or never was. Otherwise its timeout starts again.
  std::shared_ptr<Session> find(std::string_view id);
  /// Starts its timeout again.
  void renew(const Session& session) { find(session.id()); }
  /// Cancels its requests.
  void end(Session& session);

 private:
  struct Kept {
    std::shared_ptr<Session> session;
    io::Deadline expires;
  };
  using Queue = std::list<Kept>;

  void renew(Queue::iterator kept);
  void drop_expired();

  const std::size_t most_;
  const std::chrono::milliseconds timeout_;
  std::mutex mutex_;  // guards the rest
  /// The first to expire first.
  Queue queue_;
  /// Its keys are views of the sessions' own ids.
  std::map<std::string_view, Queue::iterator> by_id_;
};

}  // namespace ebb::modules::mcp_server

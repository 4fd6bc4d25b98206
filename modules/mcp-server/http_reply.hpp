// The response to one POST: plain JSON, or a stream of events if something must go ahead of the answer.
#pragma once

#include <mutex>
#include <optional>
#include <string>

#include "io/fiber.hpp"
#include "io/sync.hpp"
#include "modules/http-server/visit.hpp"
#include "modules/mcp-server/service.hpp"

namespace ebb::modules::mcp_server {

void respond_with_json(http_server::Visit& visit, const Reply& reply);

/// Make and finish it on the request's own fiber.
class HttpReply {
 public:
  explicit HttpReply(http_server::Visit& visit);
  ~HttpReply();

  /// Any thread may call it. It waits until the client has taken the message before, or has gone.
  void send_ahead(const mcp::Message& message);
  /// Without a reply, a stream ends with no answer. Throws ERR_INVOKE_CANCELLED if the visit itself was cut
  /// short.
  void finish(const std::optional<Reply>& reply);

 private:
  void close();
  void write_stream();
  std::optional<std::string> next_event();

  http_server::Visit& visit_;
  std::mutex mutex_;  // guards the three below
  std::optional<std::string> event_;
  bool is_stream_ = false;
  bool is_closed_ = false;
  io::ConditionVariable changed_;
  io::Task writer_;
};

}  // namespace ebb::modules::mcp_server

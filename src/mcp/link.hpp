// The way to one MCP server. It carries messages as they are, and makes none of its own.
#pragma once

#include <chrono>
#include <exception>
#include <functional>
#include <memory>
#include <string>

#include "http/headers.hpp"
#include "http/url.hpp"
#include "io/child.hpp"
#include "mcp/message.hpp"

namespace ebb::mcp {

/// Called on fibers of the loop that opened the link.
struct Listener {
  /// In the order in which the server wrote them. Nothing more of that stream is read while it waits.
  std::function<void(Message)> on_message;
  /// The request with this id will get no answer. The Error is in doubt unless the server cannot have acted.
  std::function<void(const Value& id, std::exception_ptr error)> on_unanswered;
  /// The server has gone for good, and each request in hand has been reported as unanswered.
  std::function<void(const std::string& why)> on_end;
};

/// Open, close and destroy it on fibers of one loop.
class Link {
 public:
  virtual ~Link() = default;

  /// Any thread may call it. It never throws, and does not wait for an answer. A request is sent at most
  /// once. After `notifications/cancelled` for it, it may get neither an answer nor a report.
  virtual void send(const Message& message) = 0;
  /// Ends the session, or the server's input, and kills a server that outstays `grace`. No listener is called
  /// once it has returned.
  virtual void close(std::chrono::milliseconds grace) = 0;
};

/// Starts a server on stdio. `error_output` becomes its standard error. Throws ERR_SPAWN_FAILED.
std::unique_ptr<Link> link_to_child(io::Command command, int error_output, Listener listener);

/// Streamable HTTP, in the revision that the messages show. It keeps the session's id and sets MCP's headers.
std::unique_ptr<Link> link_to_url(http::Url url, http::Headers headers, Listener listener);

}  // namespace ebb::mcp

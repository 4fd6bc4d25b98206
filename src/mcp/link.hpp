// The way to one MCP server. It carries messages as they are, and adds only what its transport calls for.
#pragma once

#include <chrono>
#include <exception>
#include <functional>
#include <memory>
#include <string>

#include "ebb/log.hpp"
#include "http/headers.hpp"
#include "http/url.hpp"
#include "io/child.hpp"
#include "mcp/message.hpp"

namespace ebb::mcp {

// The codes of what `on_unanswered` is given.
inline constexpr const char* kTransportError = "ERR_MCP_TRANSPORT";
inline constexpr const char* kProtocolError = "ERR_MCP_PROTOCOL";
inline constexpr const char* kSessionInvalid = "ERR_MCP_SESSION_INVALID";

/// For the code of a JSON-RPC error. A tool's own error may have it too.
bool may_mean_unknown_session(const Value& code);

/// Called on fibers of the loop that opened the link. None may throw, or close the link.
struct Listener {
  /// In the order in which the server wrote them. Nothing more of that stream is read while it waits.
  std::function<void(Message)> on_message;
  /// The request with this id will get no answer. The Error is in doubt unless the server cannot have acted.
  std::function<void(const Value& id, std::exception_ptr error)> on_unanswered;
  /// The server has gone for good, unasked, and each request in hand has been reported as unanswered.
  std::function<void(const std::string& why)> on_end;
  /// For what is no message, and for a message other than a request that could not be delivered.
  Logger log = Logger::global();
};

struct SendOptions {
  /// Asked on any thread, just before the message leaves. False sends nothing. It must not wait.
  std::function<bool()> may_send{};
  /// Over HTTP, a session that someone else has opened.
  std::string session_id{};
  /// Over HTTP, how long the server has to take a notification or an answer.
  std::chrono::milliseconds patience = std::chrono::minutes{1};
};

/// Open, close and destroy it on fibers of one loop. Its destructor kills a server, and calls no listener.
class Link {
 public:
  virtual ~Link() = default;

  /// Any thread may call it. It never throws, and does not wait for an answer. A request that the server may
  /// have acted on is never sent again. After `notifications/cancelled` for it, it may get neither an answer
  /// nor a report.
  void send(const Message& message, SendOptions options = {}) { carry(message, std::move(options)); }
  /// Ends the session, or the server's input, and kills a server that outstays `grace`. Until then, requests
  /// in hand may still be answered; the rest are reported. No listener is called once it has returned.
  virtual void close(std::chrono::milliseconds grace) = 0;

 private:
  virtual void carry(const Message& message, SendOptions options) = 0;
};

/// Starts a server on stdio. `error_output` becomes its standard error. Throws ERR_SPAWN_FAILED.
std::unique_ptr<Link> link_to_child(io::Command command, int error_output, Listener listener);

/// Streamable HTTP, in the revision that the messages show. It keeps the session's id and sets MCP's headers.
/// It repeats `initialize` for a server that has forgotten the session, and drops from a list of tools those
/// whose headers it could not set. It never ends by itself.
std::unique_ptr<Link> link_to_url(http::Url url, http::Headers headers, Listener listener);

}  // namespace ebb::mcp

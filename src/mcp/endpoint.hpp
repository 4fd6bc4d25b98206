// A server's URL, and the HTTP requests that Streamable HTTP makes of it. For the fibers of one loop.
//
// Whatever fails throws one of the errors of mcp/link.hpp, which is in doubt if the server may have acted.
// An error for a status has that in its data, and never the body, which may repeat a credential.
#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>

#include "http/client.hpp"
#include "mcp/link.hpp"

namespace ebb::mcp {

class Endpoint {
 public:
  /// What one message's requests share.
  struct Errand {
    /// MCP's own.
    http::Headers headers;
    CancellationToken cancellation;
    std::function<bool()> may_send{};
  };

  struct Reply {
    Message answer;
    /// Its stream may not have ended yet.
    http::ClientResponse response;

    /// Gives the stream a moment to end, so that its connection can be used again.
    void finish(const CancellationToken& cancellation);
  };

  /// `on_message` gets all that the server says, except the answers that ask() returns.
  Endpoint(http::Url url, http::Headers headers, std::function<void(Message)> on_message, Logger log);

  /// Posts a request, once. A legacy stream that breaks off is resumed, if its events have ids.
  Reply ask(const Message& request, const Errand& errand);
  /// Posts a notification or an answer.
  void tell(const Message& message, const Errand& errand);
  /// Holds a session's own stream open, until it is cancelled or the server will not have it.
  void listen(const Errand& errand);
  void end_session(const Errand& errand);

 private:
  /// Where a stream of events has got to.
  struct Cursor {
    std::string last_id;
    std::chrono::milliseconds pause{1000};
  };

  http::ClientResponse request(const char* method, const Errand& errand, const Message* body = nullptr);
  Message answer_to_failure(const Message& request, http::ClientResponse& response,
                            const Errand& errand) const;
  Message answer_in_body(const Message& request, http::ClientResponse& response, const Errand& errand) const;
  Message answer_in_stream(const Message& request, http::ClientResponse& response, const Errand& errand);
  http::ClientResponse open_stream(const Cursor& cursor, Errand errand);
  std::optional<Message> read_stream(http::ClientResponse& response, const Message* request, Cursor& cursor,
                                     const CancellationToken& cancellation) const;
  std::optional<Message> pass_on_all_but_answer(std::vector<Message> messages, const Message* request) const;

  Error failure(const char* code, std::string_view what, bool in_doubt) const;
  Error failure_for(const http::ClientResponse& response) const;

  http::Url url_;
  http::Headers headers_;
  std::function<void(Message)> on_message_;
  Logger log_;
  http::Client client_;
};

}  // namespace ebb::mcp

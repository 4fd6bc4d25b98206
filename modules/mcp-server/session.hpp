// One client, for as long as its transport can tell it from others: a process on stdio, an Mcp-Session-Id, or
// else a single request. Any thread may use it.
#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "ebb/cancellation.hpp"
#include "io/sync.hpp"
#include "mcp/message.hpp"

namespace ebb::modules::mcp_server {

/// Writes to the client ahead of a request's answer. Any thread may call it, and it may wait.
using Send = std::function<void(const mcp::Message&)>;

struct Client {
  Value info = Map{};
  Value capabilities = Map{};
};

class Session {
 public:
  /// A request, until its answer is ready.
  class InHand {
   public:
    /// Throws a Rejection if the session has that id in hand already.
    InHand(Session& session, const Value& id, const CancellationToken& parent);
    InHand(const InHand&) = delete;
    InHand& operator=(const InHand&) = delete;
    ~InHand();

    const CancellationToken& cancellation() const { return source_.token(); }

   private:
    Session& session_;
    std::string key_;
    CancellationSource source_;
  };

  explicit Session(std::string id = {}) : id_{std::move(id)} {}

  const std::string& id() const { return id_; }
  /// As `initialize` gave it.
  Client client() const;
  void introduce(Client client);
  std::size_t requests_in_hand() const;

  /// Sends a request of ours, and waits for the answer or for cancellation. Nothing if none can come.
  std::optional<mcp::Message> ask(const Value& method, const Value& params, const Send& send);
  /// Nothing more of the client's will be read.
  void expect_no_answers();
  /// Acts on an answer to one of those, or on a cancellation. Any other message is not its concern.
  void take(const mcp::Message& message);
  void cancel_all(const std::string& reason);

 private:
  struct Awaited {
    std::optional<mcp::Message> answer;
    io::Event settled;
  };

  void cancel(const Value& id);

  const std::string id_;
  mutable std::mutex mutex_;  // guards the rest
  Client client_;
  /// By the JSON text of the id, which tells 1 from "1".
  std::map<std::string, CancellationSource> in_hand_;
  std::map<std::int64_t, Awaited*> awaited_;
  std::int64_t last_asked_ = 0;
  bool expects_answers_ = true;
};

}  // namespace ebb::modules::mcp_server

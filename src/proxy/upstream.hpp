// The server, as the proxy knows it from what passes through and from requests of its own.
#pragma once

#include <chrono>
#include <exception>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "io/sync.hpp"
#include "mcp/link.hpp"
#include "proxy/options.hpp"

namespace ebb::proxy {

/// For the fibers of one loop.
class Upstream {
 public:
  /// `client` hears all but what exchange() waits for.
  Upstream(const Options& options, mcp::Listener client);

  /// Notes the revision of each request of the client's, before anything is done for it.
  void follow(const mcp::Message& request);
  bool is_modern() const { return !modern_revision_.is_null(); }
  /// Sends a message of the client's on.
  void pass(const mcp::Message& message);
  /// A request in the client's revision, with an id that no client uses.
  mcp::Message own_request(std::string_view method, Map params);
  /// Sends it once, and waits for its answer. If none comes, the Error is in doubt unless the server cannot
  /// have acted. A cancellation is passed on, and the answer then has a moment more.
  mcp::Message exchange(const mcp::Message& request, const CancellationToken& cancellation);
  /// The client's own `notifications/cancelled`, for exchange() to send if that cancels the request.
  void offer_cancellation(const mcp::Message& notification);
  void close(std::chrono::milliseconds grace);

  /// Makes name() known, and asks for it if need be. Gives the server's error, if it refuses the client's
  /// revision.
  std::optional<rpc::Fault> identify(const CancellationToken& cancellation);
  /// What the server calls itself. It may be empty.
  const std::string& name() const { return name_; }
  /// Asks for the list if the tool has not been seen.
  bool has_tool(std::string_view tool, const CancellationToken& cancellation);
  /// True if the tool was read-only when the server last listed it.
  bool is_known_read_only(std::string_view tool) const;
  /// The same, but asks for the list if the tool has not been seen.
  bool is_read_only(std::string_view tool, const CancellationToken& cancellation);

 private:
  struct Awaited {
    io::Event has_ended;
    std::optional<mcp::Message> answer;
    std::exception_ptr loss;
    std::optional<mcp::Message> cancellation;
  };

  void receive(mcp::Message message);
  void lose(const Value& id, const std::exception_ptr& error);
  void learn_from(const mcp::Message& message);
  void wait_for(Awaited& awaited, const Value& id, const CancellationToken& cancellation);
  bool is_own(const Value& id) const { return id.is_string() && id.as_string().starts_with(own_prefix_); }
  void list_tools(const CancellationToken& cancellation);

  mcp::Listener client_;
  std::string own_prefix_;
  std::int64_t own_requests_ = 0;
  /// By the id as JSON.
  std::map<std::string, Awaited*> awaited_;
  bool has_ended_ = false;

  /// The id of an `initialize` that is under way.
  Value greeting_;
  io::Event is_greeted_;
  /// That of the client's latest request. Null if it is a legacy one.
  Value modern_revision_;
  std::string name_;
  std::map<std::string, bool, std::less<>> is_read_only_;
  std::unique_ptr<mcp::Link> link_;
};

}  // namespace ebb::proxy

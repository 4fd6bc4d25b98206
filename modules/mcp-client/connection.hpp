// A link on which callers wait for their answers. Any thread may use it, and destroy it.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>

#include "io/loop_group.hpp"
#include "mcp/link.hpp"

namespace ebb::modules::mcp_client {

/// The loop that made it. A resource keeps its descriptors there, whichever thread calls it.
class HomeLoop {
 public:
  /// Waits, and rethrows what `work` threw.
  void run(std::function<void()> work) const { loops_->spawn(index_, std::move(work)).join(); }

 private:
  io::LoopGroup* loops_ = &io::LoopGroup::current();
  std::size_t index_ = io::loop_index();
};

/// How to reach a server.
struct Route {
  HomeLoop home{};
  std::function<std::unique_ptr<mcp::Link>(mcp::Listener)> open_link;
  Logger log;
  /// For each answer.
  std::chrono::milliseconds timeout;
  /// For the link's close.
  std::chrono::milliseconds grace;
};

class Connection {
 public:
  explicit Connection(const Route& route);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  /// Returns the answer, which may be an error. Without one it throws what mcp/link.hpp lists, or
  /// ERR_INVOKE_CANCELLED if the current context is cancelled; either is in doubt if the server may have
  /// acted.
  mcp::Message ask(std::string_view method, Value params, std::chrono::milliseconds timeout,
                   std::string session_id = {});
  void notify(std::string_view method, Map params = {}, std::string session_id = {});

  /// The server has gone, unasked.
  bool has_ended() const { return has_ended_; }
  void close();

 private:
  struct Call;

  std::shared_ptr<Call> enter_call(std::int64_t id);
  /// Null if nobody waits for it.
  std::shared_ptr<Call> take_call(const Value& id);
  void take_message(mcp::Message message);
  Error give_up(const mcp::Message& request, Call& call, std::chrono::milliseconds timeout,
                std::string session_id);

  const Route& route_;
  std::atomic<std::int64_t> last_id_ = 0;
  std::atomic<bool> has_ended_ = false;

  std::mutex mutex_;  // guards the next two
  bool is_closed_ = false;
  std::unordered_map<std::int64_t, std::shared_ptr<Call>> calls_;

  std::unique_ptr<mcp::Link> link_;
};

}  // namespace ebb::modules::mcp_client

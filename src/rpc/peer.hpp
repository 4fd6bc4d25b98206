// One side of a JSON-RPC 2.0 connection on which both sides make calls. Any thread may call, answer and
// notify. It is opened, served and closed on the fibers of one loop.
//
// Messages take effect in the order in which they came: a fiber that a request starts runs before one that a
// later answer wakes.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "ebb/value.hpp"
#include "rpc/lines.hpp"

namespace ebb::rpc {

/// Of docs/protocol.md and docs/host-protocol.md alike.
inline constexpr int kProtocolVersion = 1;

inline constexpr int kParseError = -32700;
inline constexpr int kInvalidRequest = -32600;
inline constexpr int kMethodNotFound = -32601;
inline constexpr int kInvalidParams = -32602;
inline constexpr int kServerError = -32000;

struct Fault {
  std::int64_t code;
  std::string message;
  Value data{};

  /// From the `error` of a message, whatever that lacks.
  static Fault from(const Value& error);
};

struct Request {
  /// Null for a notification.
  Value id;
  Value method;
  Value params;
};

struct Answer {
  Value result{};
  std::optional<Fault> fault{};
  /// The peer was closed before an answer came.
  bool is_lost = false;
};

class Peer {
 public:
  /// A call of ours, from its sending until it is answered or given up.
  class [[nodiscard]] Call {
   public:
    /// It has its id, but is not sent yet.
    explicit Call(Peer& peer) : peer_{peer}, id_{++peer.last_id_} {}
    Call(Peer& peer, std::string_view method, const Value& params) : Call{peer} { send(method, params); }
    Call(const Call&) = delete;
    Call& operator=(const Call&) = delete;
    ~Call();

    std::int64_t id() const { return id_; }
    void send(std::string_view method, const Value& params);
    /// The token ends the wait by throwing, and it may then be repeated. The end of the connection does not
    /// end it, but close() does.
    Answer wait(const CancellationToken& cancellation = {});
    /// True once wait() would not wait.
    bool is_answered_by(io::Deadline deadline, const CancellationToken& cancellation = {}) {
      return answered_.wait_until(deadline, cancellation);
    }

   private:
    friend class Peer;
    void settle(Answer answer);

    Peer& peer_;
    std::int64_t id_;
    Answer answer_;
    io::Event answered_;
  };

  /// It is closed until it is opened.
  Peer() = default;
  explicit Peer(io::Descriptor socket) { open(std::move(socket)); }
  void open(io::Descriptor socket);

  /// Reads until the connection ends, or until it has answered a message that it cannot read. Nothing more is
  /// read while `handle` waits. Returns what was wrong with that message, or nothing.
  std::string serve(const std::function<void(Request)>& handle);
  /// Sends what is left, if that is quick, and ends the connection, so that serve() returns.
  void hang_up();
  /// After serve(). Every call, now or later, is lost, and any thread may destroy the peer.
  void close();

  // None of these waits. The first two send nothing for a notification.
  void answer(const Value& id, const Value& result);
  void fail(const Value& id, const Fault& fault);
  void notify(std::string_view method, const Value& params);

 private:
  struct Member {
    std::string_view name;
    Value value;
  };

  void take(const Value& message, const std::function<void(Request)>& handle);
  void send_fault(const Value& id, const Fault& fault);
  void send(std::initializer_list<Member> members);

  std::atomic<std::int64_t> last_id_ = 0;
  std::mutex mutex_;  // guards the rest, which only the loop's own fibers replace
  std::unique_ptr<Lines> lines_;
  std::unordered_map<std::int64_t, Call*> calls_;
};

}  // namespace ebb::rpc

// One side of a JSON-RPC 2.0 connection on which both sides make calls. For the fibers of one loop.
//
// Messages take effect in the order in which they came: a fiber that a request starts runs before one that a
// later answer wakes.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "ebb/value.hpp"
#include "rpc/lines.hpp"

namespace ebb::rpc {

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
};

class Peer {
 public:
  /// A call of ours, from its sending until it is answered or given up.
  class [[nodiscard]] Call {
   public:
    Call(Peer& peer, std::string_view method, const Value& params);
    Call(const Call&) = delete;
    Call& operator=(const Call&) = delete;
    ~Call() { peer_.calls_.erase(id_); }

    std::int64_t id() const { return id_; }
    /// Only the token ends the wait, by throwing: the end of the connection does not. It may then be
    /// repeated.
    Answer wait(const CancellationToken& cancellation = {});

   private:
    friend class Peer;
    Peer& peer_;
    std::int64_t id_;
    Answer answer_;
    io::Event answered_;
  };

  explicit Peer(io::Descriptor socket);

  /// Reads until the connection ends, or until it has answered a message that it cannot read. Nothing more is
  /// read while `handle` waits.
  void serve(const std::function<void(Request)>& handle);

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

  Lines lines_;
  std::string line_;
  std::int64_t last_id_ = 0;
  std::unordered_map<std::int64_t, Call*> calls_;
};

}  // namespace ebb::rpc

// One host, from its start to its end: the calls that Ebb makes of it, and the requests that come back.
//
// Each call keeps its InvokeContext here, under the call's id. A request names the call that it is within,
// and runs in that context, so zones, boundaries and cancellation reach through the host without crossing to
// it.
//
// connection.cpp has the host's life, calls.cpp Ebb's calls, and requests.cpp what the host asks.
// Any thread may use a connection.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <unordered_map>

#include "ebb/context.hpp"
#include "ebb/log.hpp"
#include "io/loop_group.hpp"
#include "kernel/hosts/errors.hpp"
#include "kernel/hosts/process.hpp"
#include "kernel/hosts/values.hpp"
#include "rpc/peer.hpp"

namespace ebb::kernel::hosts {

class Connection;
class HostedResource;

/// ERR_HOST_DIED, for a call that was not sent because `host` had already gone.
class HostGone : public Error {
 public:
  HostGone(const Error& death, const Connection& host) : Error{death}, host_{&host} {}
  bool is_of(const Connection& host) const { return host_ == &host; }

 private:
  const Connection* host_;
};

struct CallOptions {
  /// A step of a chain or an inverse. It is made and waited for whatever becomes of the caller, since an
  /// inverse could otherwise be lost.
  bool must_end = false;
  /// Those of the request that makes this call.
  std::shared_ptr<Failures> failures{};
  std::shared_ptr<const ScriptText> script{};
  /// The code is known to change nothing outside.
  bool only_reads = false;
  /// They get their tags once the call is sure to be sent, since only the host can give their streams back.
  const Value* inputs = nullptr;
};

class Connection : public std::enable_shared_from_this<Connection> {
 public:
  /// A call, or a stream of the host's. A retired host is killed when the last one goes.
  class Use {
   public:
    explicit Use(Connection& connection) : connection_{connection} { ++connection.uses_; }
    Use(const Use&) = delete;
    Use& operator=(const Use&) = delete;
    ~Use() {
      if (--connection_.uses_ == 0 && connection_.is_retired_) connection_.kill_if_idle();
    }

   private:
    Connection& connection_;
  };

  Connection(Launch launch, Surroundings surroundings, io::LoopGroup& loops, Logger log);

  /// Returns at once: the first call waits for the host.
  void start();
  /// Ends the connection, and waits until the host and all its group are gone.
  void stop();
  /// False once new resources need another host.
  bool is_usable() const { return !is_retired_ && !ending_.token().is_cancelled(); }
  /// True if its file cannot be loaded, so that another would do no better.
  bool is_hopeless() const { return !launch_.is_replaceable && started_.is_set() && failure_to_start_; }
  bool has_ended() const { return ended_.is_set(); }

  /// In the current context. `params` have their tags, and the result has none. Throws the host's error,
  /// ERR_INVOKE_CANCELLED or ERR_HOST_DIED; the last two are in doubt if the call was sent.
  Value call(std::string_view method, Map params, const CallOptions& options = {});
  /// Tells the host to forget one `thing`, such as a chain.
  void release(std::string_view thing, const Value& number);
  Values& values() { return values_; }

  /// Requests for it are served from now on. Returns its number.
  std::int64_t add(HostedResource& resource);
  void remove(std::int64_t resource);

 private:
  friend class Values;
  struct OpenCall;
  class Registration;
  struct Incoming;

  void supervise();
  void serve();
  void greet();
  void watch_pulse();
  void clear_up();
  /// Both return at once. Only the first `cause` counts, which reads as "was killed, because ...".
  void kill(std::string cause);
  void kill_if_idle();
  Error death(bool in_doubt) const;

  void await_start(const CancellationToken& cancellation);
  bool await_answer(rpc::Peer::Call& sent, OpenCall& call, bool must_end);
  [[noreturn]] void abandon(std::unique_ptr<rpc::Peer::Call> sent, bool may_change);
  /// `receipt` is empty outside a change.
  void listen_for_late_answer(std::shared_ptr<rpc::Peer::Call> sent, std::string receipt);
  void hear_late_answer(rpc::Peer::Call& sent, const std::string& receipt);
  Value outcome_of(std::int64_t id, const rpc::Answer& answer, const CallOptions& options);

  void route(rpc::Request request);
  void hear(const rpc::Request& notification);
  void admit(rpc::Request request);
  void place(Incoming& incoming);
  void answer(Incoming& incoming);
  Value result_of(const Incoming& incoming);
  void forget_request(std::int64_t id);
  void cancel_requests();
  /// The context of the open call `within`; the root, if there is none.
  InvokeContext context_of(const Value& within);
  HostedResource& resource_numbered(const Value& number);

  const Launch launch_;
  const Surroundings surroundings_;
  io::LoopGroup& loops_;
  const Logger log_;

  rpc::Peer peer_;
  std::optional<Process> process_;
  Values values_{*this};

  /// Set once the host has answered `initialize`, or has ended.
  io::Event started_;
  std::exception_ptr failure_to_start_;
  /// Set when a cancelled call is not answered.
  io::Event suspected_;
  std::atomic<std::size_t> uses_ = 0;
  std::atomic<bool> is_retired_ = false;
  std::atomic<bool> is_stopped_ = false;
  CancellationSource ending_;
  /// Set once the process has gone, and `cause_of_end_` says how.
  io::Event gone_;
  /// Set after that, once its loose requests have ended. They may make calls, so no call waits for this.
  io::Event ended_;
  /// The work for this host that no call and no resource waits for.
  io::WaitGroup loose_requests_;

  mutable std::mutex mutex_;  // guards the rest
  std::string cause_of_end_;
  std::int64_t last_resource_ = 0;
  std::unordered_map<std::int64_t, HostedResource*> resources_;
  std::unordered_map<std::int64_t, OpenCall*> calls_;
  std::unordered_map<std::int64_t, CancellationSource> requests_;
};

struct Connection::OpenCall {
  const InvokeContext& context;
  /// Its requests run there, where the caller's connections and streams live.
  std::size_t loop;
  /// Made for its first request.
  std::shared_ptr<Failures> failures;
  io::WaitGroup requests{};
  /// In a durable run, whose journal knows work by its order, one request at a time may dispatch.
  std::atomic<bool> is_dispatching = false;
};

/// Counts in `group` until the last copy goes.
inline std::shared_ptr<void> count_in(io::WaitGroup& group) {
  group.add();
  return {&group, [](void* counted) { static_cast<io::WaitGroup*>(counted)->done(); }};
}

/// True if work that outlives a call would lose something by going on in the root context.
inline bool is_bound(const InvokeContext& context) {
  return context.innermost_zone() || context.boundary() || context.durable_run() || context.sending();
}

}  // namespace ebb::kernel::hosts

// The ledger of one program, from the first message of its connection to the end.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "sdk/params.hpp"
#include "sdk/requests.hpp"
#include "sdk/vigil.hpp"

namespace ebb::sdk {

/// Make and use it on a fiber, in a group of one loop.
class Session {
 public:
  /// Enables metrics, and serves them at HOST:PORT from now on.
  using ServeMetrics = std::function<void(const std::string& address)>;

  /// Throws std::system_error unless it is a socket.
  Session(io::Descriptor socket, ServeMetrics serve_metrics);
  /// Only once is_idle().
  ~Session();

  /// Returns when the connection has ended, and any worker may take the program's scopes.
  void serve();
  /// False if something waits for an answer that will never come. The process must then end without
  /// unwinding.
  bool is_idle() const { return fibers_ == 0 && !(requests_ && requests_->has_worker()); }

 private:
  struct Job {
    Requests::Method method;
    Requests::InHand in_hand;
  };

  void take(rpc::Request request);
  // These two return the ledger's identity.
  std::string initialize(const Value& given);
  std::string open_ledger(const Params& params);
  void begin(Requests::Method method, rpc::Request request);
  void work_from(const Job& first);
  void answer(const Job& job);
  void leave();

  pid_t program_id_;
  ServeMetrics serve_metrics_;
  rpc::Peer peer_;
  Program program_{peer_};
  std::optional<Vigil> vigil_;
  CancellationSource ending_;
  std::unique_ptr<ledger::Core> core_;
  std::optional<Requests> requests_;
  /// Why there is no ledger, while there is none.
  std::exception_ptr unusable_;
  io::Task watching_attention_;

  std::size_t fibers_ = 0;
  std::deque<Job> waiting_;
  /// Of the rollbacks in hand, by the JSON of their ids.
  std::map<std::string, CancellationSource> signals_;
};

}  // namespace ebb::sdk

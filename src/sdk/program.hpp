// The program that started this process, as something to call back. For the fibers of one loop.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <unordered_map>

#include "ebb/context.hpp"
#include "rpc/peer.hpp"
#include "sdk/discards.hpp"

namespace ebb::sdk {

class Program {
 public:
  /// While it lives, the callbacks that its fiber makes are `for` a request.
  class [[nodiscard]] Serving {
   public:
    Serving(Program& program, const rpc::Request& request);
    Serving(const Serving&) = delete;
    Serving& operator=(const Serving&) = delete;
    ~Serving() { program_.served_.erase(io::fiber_id()); }

   private:
    Program& program_;
  };

  explicit Program(rpc::Peer& peer);
  ~Program() { ending_.cancel(); }

  /// The request that the calling fiber serves. Null for the worker's.
  const rpc::Request* served() const;

  /// Waits for the answer, even if the current context is cancelled: the program is only told of that. An
  /// error is thrown as a ProgramError.
  Value call(std::string_view method, Map params);
  /// The same for an executor or an undo, whose answer the program keeps until the ledger has it.
  Value send(std::string_view method, Map params);
  /// The context in which a callback was made. Null once it has ended.
  const InvokeContext* context_of(const Value& callback) const;

  /// A payload as the program sent it.
  Value read(const Value& travelled) const;

  /// From now on a callback fails at once, with nothing sent. Those under way never end.
  void mark_gone() { is_gone_ = true; }

 private:
  Value exchange(std::string_view method, Map params, std::shared_ptr<void>* witness);
  rpc::Answer await(rpc::Peer::Call& call);

  rpc::Peer& peer_;
  bool is_gone_ = false;
  std::unordered_map<const void*, const rpc::Request*> served_;  // by fiber
  std::unordered_map<std::int64_t, const InvokeContext*> contexts_;
  std::shared_ptr<Discards> recorded_ = std::make_shared<Discards>("recorded", "calls");
  std::shared_ptr<Discards> released_ = std::make_shared<Discards>("released", "locals");
  CancellationSource ending_;
  io::Task sending_recorded_;
  io::Task sending_released_;
};

}  // namespace ebb::sdk

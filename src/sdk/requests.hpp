// What the program can ask of the ledger. docs/protocol.md has each method.
#pragma once

#include <memory>
#include <string_view>

#include "io/sync.hpp"
#include "ledger/worker/worker.hpp"
#include "sdk/effects.hpp"

namespace ebb::sdk {

class Requests {
 public:
  /// A request, while a fiber of its own serves it.
  struct InHand {
    rpc::Request request;
    /// The context of the callback that it is within, or the root. Absent if that callback had ended.
    std::optional<InvokeContext> context;
    /// Cancelled by the program's `cancel`.
    CancellationToken signal{};
  };
  using Method = Value (Requests::*)(const InHand&);

  Requests(Program& program, ledger::Core& core) : program_{program}, core_{core}, effects_{program, core} {}

  /// Null if there is none of that name.
  static Method method(std::string_view name);
  // These two never call the program back.
  Value check_lease(const Value& given);
  void take_news(const Value& given);

  Effects& effects() { return effects_; }
  bool has_worker() const { return worker_ != nullptr; }

 private:
  const std::shared_ptr<const ledger::Definition>& effect_to_call(const InHand& in_hand) const;
  Value run_effect(const InHand& in_hand);
  Value queue_effect(const InHand& in_hand);
  Value run_scope(const InHand& in_hand);
  Value roll_back(const InHand& in_hand);
  Value recover(const InHand& in_hand);
  Value reconcile(const InHand& in_hand);
  Value get_receipt(const InHand& in_hand);
  Value list(const InHand& in_hand);
  Value show(const InHand& in_hand);
  Value dismiss(const InHand& in_hand);
  Value drain(const InHand& in_hand);
  Value start_worker(const InHand& in_hand);
  Value stop_worker(const InHand& in_hand);

  Program& program_;
  ledger::Core& core_;
  Effects effects_;
  /// Held while a worker finishes its units in hand.
  io::Mutex stopping_;
  std::unique_ptr<ledger::Worker> worker_;
};

}  // namespace ebb::sdk

// The one place where a change leaves the process: intent, lease check, send, settlement.
#pragma once

#include <exception>

#include "ebb/context.hpp"
#include "ledger/owner/owned_tree.hpp"

namespace ebb::ledger {

enum class Phase : std::uint8_t { Execution, Recovery };

struct Sent {
  Outcome outcome = Outcome::Failed;
  /// What the caller should be told, unless it succeeded.
  std::exception_ptr error{};
  bool refused = false;
  int sends = 0;
};

/// Marks a receipt as busy until the end of the block. Made and destroyed under the lock.
class [[nodiscard]] Busy {
 public:
  Busy(OwnedTree& owned, Receipt& receipt) : owned_{owned}, receipt_{receipt} { receipt_.busy = true; }
  Busy(const Busy&) = delete;
  Busy& operator=(const Busy&) = delete;
  ~Busy() {
    receipt_.busy = false;
    owned_.notify();
  }

 private:
  OwnedTree& owned_;
  Receipt& receipt_;
};

Call call_for(const Tree& tree, const Receipt& receipt, Phase phase);
std::string idempotency_key(const std::string& receipt_id, Phase phase);

/// True while the author's word that a repeat is harmless still holds for what was first sent at `since`.
bool may_repeat(const Change& change, Time since, Time now);
/// A root context that keeps only the caller's trace: nothing of the caller can stop an undo.
InvokeContext protected_context();

/// Sends the receipt's latest attempt in `context`, with the change's own retries, and records how it ended.
/// If the attempt was unknown, only a success or a refusal settles it. It does not throw: see
/// OwnedTree::loss().
Sent send(OwnedTree& owned, Lock& lock, Receipt& receipt, const Change& change, const Call& call,
          const InvokeContext& context);

}  // namespace ebb::ledger

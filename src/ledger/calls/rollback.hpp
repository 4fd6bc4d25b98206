// Undoing: one receipt, or a scope's stack from the top down.
#pragma once

#include <memory>

#include "ledger/calls/position.hpp"
#include "ledger/owner/core.hpp"

namespace ebb::ledger {

/// One request to undo. Its methods need the owned's lock, and leave the last changes unsaved.
class Undo {
 public:
  enum class Asker : std::uint8_t {
    Caller,
    /// The worker skips what awaits a person, and never waits for a slow request.
    Worker
  };

  Undo(OwnedTree& owned, Lock& lock, RecoverOptions options, Asker asker = Asker::Caller)
      : owned_{owned}, lock_{lock}, options_{std::move(options)}, asker_{asker} {}

  /// Starts a pass, or joins the one under way, and returns when it has ended. It does not throw.
  std::shared_ptr<Pass> scope(Scope& scope);
  /// A handler's error is in the result. Throws the tree's loss.
  UnitResult receipt(Receipt& receipt);

 private:
  RollbackResult walk(Scope& scope);
  std::optional<UnitResult> nested(Scope& scope);
  UnitResult run_handler(Receipt& receipt);
  bool wait_for_slow_request(Receipt& receipt, const Change& execute);
  bool is_stopped() const;
  UnitResult result_of(const Receipt& receipt, UnitStatus status,
                       std::optional<ErrorSummary> error = {}) const;

  OwnedTree& owned_;
  Lock& lock_;
  RecoverOptions options_;
  Asker asker_;
  std::exception_ptr first_error_;
};

// The three calls below return once what they did is durable.

RollbackResult rollback(Core& core, const ScopeRef& ref, const RecoverOptions& options);
/// For the body of the scope itself: only the first call starts a pass.
RollbackResult rollback_own(const Position& position, const RecoverOptions& options);
UnitResult recover(Core& core, const ReceiptRef& ref, const RecoverOptions& options);

}  // namespace ebb::ledger

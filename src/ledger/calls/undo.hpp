// Undoing: one receipt, or a scope's stack from the top down.
#pragma once

#include <memory>
#include <unordered_map>

#include "ledger/owner/core.hpp"

namespace ebb::ledger {

/// Who wants the undo. A boundary that rolls itself back cannot know that a person has dealt with one of its
/// changes, so it leaves a dismissed one alone, as the worker does.
enum class Asker : std::uint8_t { Boundary, HolderOfRef };

/// One request to undo. Its methods need the tree's lock, and leave the last changes unsaved.
class Undo {
 public:
  Undo(OwnedTree& owned, Lock& lock, Asker asker, RecoverOptions options)
      : owned_{owned}, lock_{lock}, asker_{asker}, options_{std::move(options)} {}
  /// For the worker, which makes only the calls that are its own and that it has permits for, and never waits
  /// for a slow request.
  Undo(OwnedTree& owned, Lock& lock, const CancellationToken& stopping, Permits& permits)
      : owned_{owned}, lock_{lock}, options_{.signal = stopping}, permits_{&permits} {}

  /// Starts a pass, or joins the one under way, and returns when it has ended. It does not throw.
  std::shared_ptr<Pass> scope(Scope& scope);
  /// A handler's error is in the result. Throws the tree's loss.
  UnitResult receipt(Receipt& receipt) { return unit(receipt, true); }
  /// For a receipt that, by these facts, has no undo to send now.
  UnitResult result_without_a_call(const Receipt& receipt, const Facts& facts) const;

  /// Set if an undo needed the transaction that the caller is inside.
  const std::optional<Error>& zone_violation() const { return zone_violation_; }

 private:
  std::shared_ptr<Pass> join(const std::shared_ptr<Pass>& running);
  RollbackResult walk(Scope& scope);
  std::optional<UnitResult> nested(Scope& scope);
  UnitResult in_order(Receipt& receipt);
  UnitResult unit(Receipt& receipt, bool is_alone);
  UnitResult run_handler(Receipt& receipt, const Definition* definition);
  bool wait_for_slow_send(Receipt& receipt, Time ends);
  bool is_stopped() const;
  UnitResult result_of_undo(const Receipt& receipt) const;
  UnitResult result_of(const Receipt& receipt, UnitStatus status,
                       std::optional<ErrorSummary> error = {}) const;

  OwnedTree& owned_;
  Lock& lock_;
  /// Nothing, for the worker.
  std::optional<Asker> asker_;
  RecoverOptions options_;
  Permits* permits_ = nullptr;
  const Scope* outermost_ = nullptr;
  /// Of the receipts tried so far, in a tree whose units keep an order.
  std::unordered_map<const Receipt*, UnitResult> tried_;
  std::size_t requests_ = 0;
  std::exception_ptr first_error_;
  std::optional<Error> zone_violation_;
};

}  // namespace ebb::ledger

// An undo runs outside the transactions of whoever asked for it, and they stay open until it ends. So an undo
// that waited for one of them would wait for ever.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <vector>

#include "modules/sql/connection.hpp"

namespace ebb::modules::sql {

/// Lets waiting_transactions() find a transaction by its zone, until the end of the block.
class [[nodiscard]] TransactionListing {
 public:
  TransactionListing(const ZoneEntry& zone, const std::shared_ptr<Transaction>& transaction);
  TransactionListing(const TransactionListing&) = delete;
  TransactionListing& operator=(const TransactionListing&) = delete;
  ~TransactionListing();

  /// Null if the zone is not that of an open transaction.
  static std::shared_ptr<const Transaction> find(const ZoneEntry* zone);

 private:
  const ZoneEntry* zone_;
};

/// The open zones of those who wait for the send that the current context is in.
std::vector<const ZoneEntry*> zones_of_waiting_callers();

template <class Kind>
struct WaitingTransaction {
  const ZoneEntry* zone;
  std::shared_ptr<const Kind> transaction;
};

/// One driver's transactions that cannot end before the current call does.
template <class Kind>
std::vector<WaitingTransaction<Kind>> waiting_transactions() {
  std::vector<WaitingTransaction<Kind>> waiting;
  for (const ZoneEntry* zone : zones_of_waiting_callers()) {
    if (auto transaction = std::dynamic_pointer_cast<const Kind>(TransactionListing::find(zone)))
      waiting.push_back({zone, std::move(transaction)});
  }
  return waiting;
}

/// EFFECT_ZONE_VIOLATED, for an undo that needs what the transaction of `zone` holds.
Error deadlock_with(const ZoneEntry& zone);

/// Looks now and then whether a call is stuck behind a waiting transaction.
class DeadlockWatch {
 public:
  /// If the call is stuck, makes it fail and returns that transaction's zone; otherwise returns null. Its
  /// token is cancelled when the call is over.
  using Look = std::function<const ZoneEntry*(const CancellationToken&)>;

  DeadlockWatch(std::chrono::milliseconds period, Look look) : period_{period}, look_{std::move(look)} {}
  /// Runs `call`, and throws deadlock_with() in place of the failure that a look gave it.
  void around(const std::function<void()>& call) const;

 private:
  std::chrono::milliseconds period_;
  Look look_;
};

}  // namespace ebb::modules::sql

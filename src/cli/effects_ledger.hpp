// How an operator's command reaches a ledger. It never creates one.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "ebb/cancellation.hpp"
#include "ledger/owner/core.hpp"

namespace ebb::cli {

/// Each is empty if it was not given.
struct LedgerChoice {
  /// Otherwise EBB_LEDGER, and otherwise .ebb/ledger.db beside `app` or in the current folder.
  std::string location;
  std::string name_space;
  /// The manifest or folder that supplies the handlers.
  std::string app;
};

/// A ledger that has no handlers. Throws EFFECT_STORE_MISSING.
std::unique_ptr<ledger::Core> open_ledger(const LedgerChoice& choice);

/// Initialises the application without starting its targets or its worker, and calls `use` on one of its
/// fibers. Once `stop` is cancelled, a rollback gets the grace period and then ends after the unit in hand.
void with_application_ledger(const LedgerChoice& choice, const CancellationToken& stop,
                             const std::function<void(ledger::Core&)>& use);

}  // namespace ebb::cli

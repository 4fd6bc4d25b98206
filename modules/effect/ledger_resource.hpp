// The application's one ledger: the resource `ledger` of this module.
#pragma once

#include <memory>

#include "ebb/controller.hpp"
#include "kernel/host.hpp"
#include "ledger/owner/core.hpp"
#include "modules/effect/claimed_zones.hpp"

namespace ebb::modules::effect {

/// In RunOptions::environment: the ledger to use, while EBB_LEDGER stays what the manifest itself may read.
inline constexpr const char* kLedgerInstead = "ledger instead of EBB_LEDGER";
/// In the same place: the namespace to use.
inline constexpr const char* kNamespaceInstead = "namespace instead of the application's name";

/// EBB_HISTORY, which the journals follow too. Absent if it is off. Throws EFFECT_INVALID.
std::optional<ledger::Millis> read_history(const kernel::Host& host);

class LedgerResource final : public Controller {
 public:
  /// For a resource of one of this module's kinds.
  static LedgerResource& of(const ResourceContext& ctx) {
    return ctx.module_resource("ledger").as<LedgerResource>();
  }
  static ledger::Core& core_of(const ResourceContext& ctx) { return of(ctx).core(); }
  ledger::Core& core() const { return *core_; }
  ClaimedZones& claimed_zones() { return claimed_zones_; }

  /// Opens the store.
  Chain init(ResourceContext& ctx) override;
  /// Starts the worker and the sweep of runs, so every journal must have been added to the lease by now. It
  /// does not keep the application running.
  Chain run(ResourceContext& ctx) override;
  /// Last: a library's workflow uses the ledger without importing it, so it may have been initialised first.
  int teardown_priority() const override { return 1; }

 private:
  void close(kernel::Host& host);

  ClaimedZones claimed_zones_;
  CancellationSource out_of_grace_;
  std::unique_ptr<ledger::Core> core_;
};

}  // namespace ebb::modules::effect

// The changes that a Once's body made, and what their fate means for a later call with the key.
//
// A claim's record lists them as `receipts: [{id, mayRepeat}]`. The ledger is asked each time, so it does not
// matter who undid one, or in which process.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "modules/effect/ledger_resource.hpp"
#include "modules/kv-store/claim.hpp"

namespace ebb::modules::idempotency {

enum class Verdict : std::uint8_t {
  Replay,
  RunAgain,
  /// The body is running, or the fate of a change is still open.
  Undecided,
  /// There is no true result to replay, but another run would make a change twice.
  PartlyStands
};

/// For one call of a Once, on that call's context.
class Changes {
 public:
  /// `ledger` is null in an application that does not import Effect.
  Changes(effect::LedgerResource* ledger, const Logger& log) : ledger_{ledger}, log_{log} {}

  /// Throws if the ledger cannot be read.
  Verdict judge(const kv_store::Claim::Rival& rival) const;
  /// The result of a Once around this one now rests on the rival's changes too.
  void pass_on(const kv_store::Claim::Rival& rival) const;

  /// Finds what an earlier entry of this durable run made under the same claim.
  void recall(const Value& holder);
  Value collect(const ZoneEntry& zone, const Value& holder, const std::function<Value()>& body);

  // Once the body has ended, these give the record's `receipts`, or null if it needs none.

  /// Those that the result rests on.
  Value behind_result() const;
  /// Those that a retry must wait for.
  Value left_by_failure() const;

 private:
  effect::LedgerResource* ledger_;
  const Logger& log_;
  effect::Collected collected_;
};

}  // namespace ebb::modules::idempotency

// The passive scope around each run of an agent, or of a sequence that asks for one. In an application that
// does not import Effect there is no ledger, and so no scope and no ref.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "ebb/controller.hpp"

namespace ebb::ledger {
class Core;
class LastingRun;
}  // namespace ebb::ledger

namespace ebb::modules::effect {

/// The scope of a run that goes on after its call has returned. It must not outlive its resource.
class LastingScope {
 public:
  /// `core` may be null.
  LastingScope(ledger::Core* core, const ResourceContext& ctx);
  /// Unless it has ended, that counts as a failure.
  ~LastingScope();

  /// `fields` with the ref as `effects`.
  Map with_ref(Map fields) const;
  Value enter(const std::function<Value()>& body);
  /// Throws if the end could not be recorded.
  void end();
  /// Logs where the run's changes are to be found. It does nothing once the run has ended.
  void end_in_failure();

 private:
  Logger log_;
  std::unique_ptr<ledger::LastingRun> run_;
  Value ref_;
};

class RunScopes {
 public:
  explicit RunScopes(ResourceContext& ctx) : ctx_{ctx} {}

  /// Runs `body`, which gives a map, in a new scope. The ref is `effects` in the result, or in the data of
  /// the error.
  Value run(const std::function<Value()>& body) const;
  /// Throws ERR_DURABLE_UNJOURNALABLE_VALUE inside a durable run.
  std::unique_ptr<LastingScope> begin_lasting() const;

 private:
  ledger::Core* find_ledger() const;

  ResourceContext& ctx_;
  mutable std::once_flag ledger_sought_;
  mutable ledger::Core* ledger_ = nullptr;
};

// Of the current context's scope. Outside any, they give zero and nothing.

/// Marks a moment for the other two.
std::int64_t count_receipts();
/// The ids of the actions that were called since then, and whose change may stand.
std::vector<std::string> effects_standing_since(std::int64_t receipts);
/// Throws EFFECT_OUTCOME_AMBIGUOUS if the outcome of one of them is unknown.
void require_known_outcomes_since(std::int64_t receipts);

}  // namespace ebb::modules::effect

// What is around an Execution: the run's place in the ledger, and the release of its claim.
#include <algorithm>

#include "modules/durable-local/replay/execution.hpp"

namespace ebb::modules::durable_local {
namespace {

/// A run that has made no change moves to the scope that it has here. That differs from its own if the
/// application has been renamed, or has begun to import Effect.
ClaimedRun with_todays_scope(const Site& site, ClaimedRun run) {
  RunRecord& record = run.record;
  if (!site.ledger || record.receipts > 0 || !record.damage.empty()) return run;
  const ScopeRef here = ledger::DurableRun::ref(*site.ledger, ledger_identity(record));
  if (record.scope() == here.id || ledger::has_receipts(*site.ledger, record.scope())) return run;
  if (!record.effects.is_null() && has_called_an_action(site.store.runs().load(record.id).history))
    return run;
  ledger::unlist_held_run(*site.ledger, record.scope());
  record.effects = to_value(here);
  site.store.runs().commit(record, {.effects = record.effects}, nullptr);
  return run;
}

}  // namespace

std::string_view execute(const Site& site, const ClaimedRun& run, Versions* versions) noexcept {
  std::string_view left = status::kRunning;
  try {
    const ClaimedRun placed = with_todays_scope(site, run);
    const StatusChange change =
        Execution{site, placed, run.is_new ? Loaded{} : site.store.runs().load(run.record.id)}.execute(
            versions);
    left = change.held.empty() ? change.status : status::kHeld;
  } catch (...) {
    site.log.warn("a durable run was cut short, and is left to be resumed",
                  Error::from(std::current_exception()), {{"run", run.record.id}});
  }
  site.store.claims().release(run.record);
  return left;
}

bool has_called_an_action(const History& history) {
  return std::ranges::any_of(history, [](const auto& entry) {
    const Value fields = decode_from_journal(entry.second.bytes);
    const Value& callee = fields["calls"].is_null() ? fields["target"] : fields["calls"];
    return callee.is_string() && callee.as_string().find("Effect.Action") != std::string_view::npos;
  });
}

ledger::RunIdentity ledger_identity(const RunRecord& run) { return {run.id, run.workflow, run.created_at}; }

}  // namespace ebb::modules::durable_local

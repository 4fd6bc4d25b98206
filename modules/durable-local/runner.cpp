#include "modules/durable-local/runner.hpp"

namespace ebb::modules::durable_local {
namespace {

std::vector<ClaimedRun> claimed_by(const std::shared_ptr<ledger::Owner>& owner, std::vector<RunRecord> runs) {
  std::vector<ClaimedRun> claimed;
  claimed.reserve(runs.size());
  for (RunRecord& run : runs) claimed.push_back({std::move(run), owner});
  return claimed;
}

}  // namespace

Runner::Runner(Site site, Lane lane, Versions& versions)
    : site_{std::move(site)}, lane_{std::move(lane)}, versions_{versions} {}

std::shared_ptr<ledger::Owner> Runner::owner() {
  if (!has_kept_steps_) {
    const TodaysVersion& today = versions_.today();
    site_.store.keep_version(today.id, today.steps, today.fingerprint);
    has_kept_steps_ = true;
  }
  return site_.lease.owner();
}

RunRecord Runner::draft(std::string id, kernel::WallTime created_at, Value inputs) {
  RunRecord run{.id = std::move(id),
                .workflow = lane_.workflow,
                .status = std::string{lane_.max_live_runs ? status::kQueued : status::kRunning},
                .created_at = created_at,
                .inputs = std::move(inputs),
                .version = versions_.today().id};
  if (site_.ledger) run.effects = to_value(ledger::DurableRun::ref(*site_.ledger, ledger_identity(run)));
  return run;
}

Runner::Admission Runner::admit(RunRecord run) {
  const std::shared_ptr<ledger::Owner> admitter = owner();
  Claims& claims = site_.store.claims();
  if (run.status == status::kRunning) {
    if (!claims.admit_claimed(run, admitter->id)) return {};
    return {true, ClaimedRun{std::move(run), admitter, true}};
  }
  if (!claims.admit(run)) return {};
  return {true, run.status == status::kQueued ? claim(run.id) : std::nullopt};
}

std::optional<ClaimedRun> Runner::claim(std::string_view id) {
  const std::shared_ptr<ledger::Owner> claimant = owner();
  site_.store.owners().remove_lapsed(claimant->id);
  std::optional<RunRecord> run = site_.store.claims().claim(lane_, id, claimant->id);
  return run ? std::optional{ClaimedRun{*std::move(run), claimant}} : std::nullopt;
}

Runner::Due Runner::claim_due(std::size_t limit) {
  const std::shared_ptr<ledger::Owner> claimant = owner();
  auto [runs, next_due] = site_.store.claims().claim_due(lane_, limit, claimant->id);
  Due due{claimed_by(claimant, std::move(runs))};
  if (next_due) due.pause = std::max(*next_due, kernel::WallTime{}) - site_.store.time().now;
  return due;
}

std::vector<ClaimedRun> Runner::claim_held(std::size_t limit) {
  const std::shared_ptr<ledger::Owner> claimant = owner();
  return claimed_by(claimant, site_.store.claims().claim_held(lane_, limit, claimant->id));
}

void Runner::execute(const ClaimedRun& run) noexcept {
  durable_local::execute(site_, run, &versions_);
  // Its end may have made room.
  if (lane_.max_live_runs) site_.store.signals().due.raise({});
}

}  // namespace ebb::modules::durable_local

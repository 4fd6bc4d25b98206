#include "modules/durable-local/steward.hpp"

#include <fmt/core.h>

#include "io/fiber.hpp"
#include "ledger/tree/storable.hpp"

namespace ebb::modules::durable_local {
namespace {

constexpr std::chrono::minutes kBetweenSurveys{1};
constexpr std::size_t kMostWoundUpAtOnce = 64;

/// Side by side, so that they share their commits. Of several failures it throws one.
template <class Items, class Work>
void for_all_at_once(const Items& items, const Work& work) {
  std::vector<io::Task> tasks;
  tasks.reserve(items.size());
  std::exception_ptr failure;
  const auto try_work = [&](const auto& item) {
    try {
      work(item);
    } catch (...) {
      failure = std::current_exception();
    }
  };
  for (const auto& item : items) tasks.push_back(io::spawn([&] { try_work(item); }));
  for (io::Task& task : tasks) task.join();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace

void Steward::warn_of_threats() {
  for (const Cohort& cohort : site_.store.index().cohorts()) {
    const std::string threat = deployment_.threat_to(cohort);
    if (threat.empty()) continue;
    const std::string_view which =
        deployment_.find(cohort.workflow) ? "any that do not fit today's steps" : "they";
    site_.log.warn(
        fmt::format("{} live run{} of {} cannot fall back on {} own steps, so {} will be held: {}. See "
                    "`ebb runs check`",
                    cohort.runs, cohort.runs == 1 ? "" : "s", cohort.workflow,
                    cohort.runs == 1 ? "its" : "their", which, threat),
        {{"workflow", cohort.workflow}, {"runs", cohort.runs}});
  }
}

void Steward::pass() {
  Store& store = site_.store;
  const std::shared_ptr<ledger::Owner> owner = site_.lease.owner();
  store.owners().remove_lapsed(owner->id);
  store.claims().free_strays(owner->id);

  std::vector<std::string> owners;
  std::set<std::string> elsewhere;
  for (LiveOwner& live : store.owners().live()) {
    owners.push_back(live.id);
    elsewhere.merge(live.workflows);
  }
  // A process of the last release may have been taking the runs that this one cannot.
  const bool has_changed = owners != owners_seen_;
  if (has_changed || store.time().now >= next_survey_) {
    survey(elsewhere, has_changed);
    owners_seen_ = std::move(owners);
    next_survey_ = store.time().now + kBetweenSurveys;
  }
  remind_of_cancelled();
  wind_up_cancelled(owner);
  correct_listings();
}

void Steward::survey(const std::set<std::string>& elsewhere, bool has_changed) {
  std::map<std::string, std::set<std::string>> threatened;
  std::set<std::string> foreign;
  orphaned_.clear();
  for (const Cohort& cohort : site_.store.index().cohorts()) {
    const bool is_here = deployment_.find(cohort.workflow) != nullptr;
    if (!is_here && elsewhere.contains(cohort.workflow)) continue;
    if (!is_here) (deployment_.was_ours(cohort.workflow) ? orphaned_ : foreign).insert(cohort.workflow);
    if (!deployment_.threat_to(cohort).empty()) {
      // No resumer comes to a run that is retried after its workflow has gone.
      if (has_changed || (!is_here && site_.store.index().has_unheld(cohort.workflow)))
        threatened[cohort.workflow].insert(cohort.version);
    } else if (is_here && !runnable_.contains({cohort.workflow, cohort.version})) {
      site_.store.claims().forget_tries(cohort.workflow, cohort.version);
      runnable_.emplace(cohort.workflow, cohort.version);
    }
  }
  for (const auto& [workflow, versions] : threatened) hold_stranded(workflow, versions);
  for (const std::string& workflow : foreign) hold_overdue(workflow);
  for (const auto& [workflow, versions] : deployment_.workflows) warn_if_overdue(workflow);
  for (const std::string& token : site_.store.mailbox().drop_expired())
    site_.log.warn("an event was kept for as long as it asked, and no run awaited it", {{"token", token}});
}

void Steward::hold_stranded(const std::string& workflow, const std::set<std::string>& versions) {
  site_.store.index().for_live_runs(workflow, [&](std::vector<RunRecord> runs) {
    InvokeContext::current().cancellation().throw_if_cancelled();
    std::vector<std::pair<RunRecord, std::string>> stranded;
    for (RunRecord& run : runs) {
      if (!run.held.empty() || !run.claim.empty() || !versions.contains(run.version)) continue;
      Outlook outlook = deployment_.outlook_of(site_.store, run);
      if (outlook.kind == Outlook::Kind::Held)
        stranded.emplace_back(std::move(run), std::move(outlook.reason));
    }
    hold(stranded);
  });
}

bool Steward::has_overdue_runs(const std::string& workflow) {
  const std::optional<kernel::WallTime> first_due = site_.store.index().first_due(workflow);
  return first_due && *first_due <= site_.store.time().now - kBetweenSurveys;
}

void Steward::warn_if_overdue(const std::string& workflow) {
  if (!has_overdue_runs(workflow)) return;
  site_.log.warn(
      fmt::format("a run of {} has been due for over a minute. Its Local.Resumer is behind, or is not "
                  "among the `targets`",
                  workflow),
      {{"workflow", workflow}});
}

// Another application may be down for a moment, or for good.
void Steward::hold_overdue(const std::string& workflow) {
  if (!has_overdue_runs(workflow)) return;
  const kernel::WallTime long_ago = site_.store.time().now - kBetweenSurveys;
  const std::string reason = fmt::format("it is due, but no running process has the workflow {}", workflow);
  site_.store.index().for_live_runs(workflow, [&](std::vector<RunRecord> runs) {
    std::vector<std::pair<RunRecord, std::string>> overdue;
    for (RunRecord& run : runs) {
      if (run.held.empty() && run.due_at && *run.due_at <= long_ago)
        overdue.emplace_back(std::move(run), reason);
    }
    hold(overdue);
  });
}

// The ledger is told first, since the journal's mark keeps a later survey from coming back to the run.
void Steward::hold(const std::vector<std::pair<RunRecord, std::string>>& runs_and_reasons) {
  for_all_at_once(runs_and_reasons, [this](const std::pair<RunRecord, std::string>& stranded) {
    const RunRecord& run = stranded.first;
    const std::string reason = ledger::storable_text(stranded.second);
    if (site_.ledger) ledger::list_held_run(*site_.ledger, run.scope(), reason);
    if (site_.store.runs().hold(run, reason))
      return site_.log.warn("a durable run is held", {{"run", run.id}, {"reason", reason}});
    if (site_.ledger) listed_in_a_race_.insert(run.id);
  });
}

// Only once no execution has the run does the journal tell whether it is held.
void Steward::correct_listings() {
  Runs& runs = site_.store.runs();
  std::erase_if(listed_in_a_race_, [&](const std::string& id) {
    const std::optional<RunRecord> run = runs.find(id);
    if (!run || !run->claim.empty()) return !run;
    if (run->held.empty()) {
      ledger::unlist_held_run(*site_.ledger, run->scope());
    } else {
      ledger::list_held_run(*site_.ledger, run->scope(), run->held);
    }
    const std::optional<RunRecord> after = runs.find(id);
    return !after || (after->claim.empty() && after->held == run->held);
  });
}

// A workflow hears only of the cancellations of its own process, and may have no resumer to find the others.
void Steward::remind_of_cancelled() {
  const kernel::WallTime before = site_.store.time().now - site_.lease.length() / 2;
  for (const auto& [workflow, versions] : deployment_.workflows) {
    for (const std::string& id : site_.store.index().left_cancelled(workflow, before, kMostWoundUpAtOnce))
      site_.store.signals().cancelled.raise(workflow, id);
  }
}

void Steward::wind_up_cancelled(const std::shared_ptr<ledger::Owner>& owner) {
  for (const std::string& workflow : orphaned_) {
    if (deployment_.may_be_anothers(workflow)) continue;  // which could still run its `finally`, and undo it
    for (bool has_more = true; has_more;) {
      const std::vector<RunRecord> runs =
          site_.store.claims().claim_cancelled(workflow, kMostWoundUpAtOnce, owner->id);
      for_all_at_once(runs, [&](const RunRecord& run) { execute(site_, {run, owner}, nullptr); });
      has_more = runs.size() == kMostWoundUpAtOnce;
    }
  }
}

}  // namespace ebb::modules::durable_local

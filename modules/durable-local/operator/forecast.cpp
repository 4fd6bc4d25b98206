#include "modules/durable-local/operator/forecast.hpp"

#include <algorithm>
#include <array>
#include <set>

#include <fmt/core.h>

#include "modules/durable-local/replay/execution.hpp"

namespace ebb::modules::durable_local {
namespace {

struct NamedOutlook {
  Outlook::Kind kind;
  std::string_view name;
};
constexpr std::array<NamedOutlook, 4> kGravestFirst{{{Outlook::Kind::Held, "held"},
                                                     {Outlook::Kind::OwnSteps, "own_steps"},
                                                     {Outlook::Kind::GoesOn, "goes_on"},
                                                     {Outlook::Kind::OtherApplication, "other_application"}}};

void for_live_runs(Store& store, const std::function<void(const RunRecord&)>& visit) {
  std::set<std::string> workflows;
  for (Cohort& cohort : store.index().cohorts()) workflows.insert(std::move(cohort.workflow));
  for (const std::string& workflow : workflows) {
    store.index().for_live_runs(workflow, [&](const std::vector<RunRecord>& runs) {
      InvokeContext::current().cancellation().throw_if_cancelled();
      std::ranges::for_each(runs, visit);
    });
  }
}

}  // namespace

void Forecast::add_runs(Store& store, const Deployment& deployment) {
  for_live_runs(store, [&](const RunRecord& run) {
    const Outlook by_steps = deployment.outlook_of(store, run);
    const bool would_execute =
        by_steps.kind == Outlook::Kind::GoesOn || by_steps.kind == Outlook::Kind::OwnSteps;
    // Not the scope that the run has had: that is out of reach of an application with another name.
    const std::string scope = ledger_ ? ledger::DurableRun::ref(*ledger_, ledger_identity(run)).id : "";
    const Outlook by_receipts = would_execute ? outlook_for_receipts(store, run, scope) : by_steps;
    add(run, by_receipts.kind == Outlook::Kind::Held ? by_receipts : by_steps);
  });
}

void Forecast::add_runs_without_receipts(Store& store) {
  for_live_runs(store, [&](const RunRecord& run) {
    if (const Outlook outlook = outlook_for_receipts(store, run, run.scope());
        outlook.kind == Outlook::Kind::Held)
      add(run, outlook);
  });
}

// Execution::missing_receipts(), for a run that is not entered.
Outlook Forecast::outlook_for_receipts(Store& store, const RunRecord& run, const std::string& scope) const {
  if (!ledger_) {
    if (run.receipts == 0) return {};
    return {Outlook::Kind::Held, "it has receipts, but the application no longer imports ebb:effect"};
  }
  if (run.scope().empty()) return {};
  const Outlook held{Outlook::Kind::Held,
                     fmt::format("its receipts are missing from the ledger '{}'", ledger_->store().name())};
  const std::optional<ledger::StoredTree> stored = ledger_->load(scope);
  if (!stored)
    return run.receipts > 0 || has_called_an_action(store.runs().load(run.id).history) ? held : Outlook{};
  ledger::Tree tree{scope};
  tree.read(*stored);
  return std::ssize(tree.receipts()) < run.receipts ? held : Outlook{};
}

void Forecast::add(const RunRecord& run, const Outlook& outlook) {
  const Gravity gravity =
      std::ranges::find(kGravestFirst, outlook.kind, &NamedOutlook::kind) - kGravestFirst.begin();
  runs_[{gravity, run.workflow, outlook.reason}].push_back(run.id);
}

List Forecast::groups() const {
  List groups;
  for (const auto& [group, ids] : runs_) {
    const auto& [gravity, workflow, reason] = group;
    groups.push_back(Map{{"outlook", kGravestFirst.at(gravity).name},
                         {"workflow", workflow},
                         {"reason", reason},
                         {"runs", ids}});
  }
  return groups;
}

}  // namespace ebb::modules::durable_local

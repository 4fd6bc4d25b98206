// `ebb runs check` and `ebb runs rebind`, which both tell what is to become of the live runs.
#include <limits>
#include <map>

#include <fmt/format.h>

#include "cli/interruption.hpp"
#include "cli/runs_arguments.hpp"
#include "cli/runs_text.hpp"
#include "ledger/operator/lost_handlers.hpp"
#include "ledger/stores/open.hpp"
#include "modules/durable-local/operator/forecast.hpp"
#include "modules/durable-local/operator/steering.hpp"

namespace ebb::cli {
namespace {

namespace local = modules::durable_local;

struct DeployedJournal {
  local::Store* store;
  local::Deployment deployment;
};

/// Leaves out those to which the application only delivers. Two resources that open one journal count as one.
std::vector<DeployedJournal> journals_with_runs_of(const LoadedApplication& application) {
  std::vector<DeployedJournal> found;
  for (local::JournalResource* journal : application.journals) {
    if (!journal->has_work_here()) continue;
    local::Deployment deployment = journal->deployment();
    const auto twin = std::ranges::find(found, journal->store().name(),
                                        [](const DeployedJournal& other) { return other.store->name(); });
    if (twin == found.end()) {
      found.push_back({&journal->store(), std::move(deployment)});
    } else {
      twin->deployment.workflows.merge(deployment.workflows);
    }
  }
  return found;
}

int check_application(const RunsArguments& arguments, const LoadedApplication& application) {
  if (application.why_no_journal) throw Error{*application.why_no_journal};
  local::Forecast forecast{application.ledger};
  for (const auto& [store, deployment] : journals_with_runs_of(application)) {
    if (application.ledger) store->require_ledger(*application.ledger);
    forecast.add_runs(*store, deployment);
  }
  const List lost = application.ledger ? ledger::receipts_without_handler(
                                             *application.ledger, std::numeric_limits<std::size_t>::max())
                                       : List{};
  const bool is_safe = !forecast.holds_any() && lost.empty();
  const Map answer{{"ok", is_safe}, {"runs", forecast.groups()}, {"lostHandlers", lost}};
  arguments.print(answer, check_text(answer));
  return is_safe ? kDone : kFailed;
}

std::vector<local::Store*> journals_to_rebind(const RunsArguments& arguments, const ChosenJournals& chosen) {
  if (!chosen.application) return chosen.stores;
  std::vector<local::Store*> stores;
  for (const DeployedJournal& journal : journals_with_runs_of(*chosen.application))
    stores.push_back(journal.store);
  if (stores.empty())
    throw Error{"ERR_USAGE", fmt::format("{} has no workflow, so no journal is bound to its ledger",
                                         arguments.ledger.app)};
  return stores;
}

std::unique_ptr<ledger::Core> open_new_ledger(const LedgerChoice& choice) {
  try {
    return open_ledger(choice);
  } catch (const Error& error) {
    if (error.code() != ledger::kStoreMissing) throw;
    throw Error{
        std::string{error.code()},
        fmt::format("{}\nTo make a new ledger, start the application once with it. That start is refused, "
                    "and executes no run.",
                    error.message())};
  }
}

}  // namespace

int check_deploy(const RunsArguments& arguments) {
  const LedgerChoice& choice = arguments.ledger;
  if (ledger_location(choice) != "memory" && imports_effect(choice.app))
    open_ledger(choice);  // it must exist
  int exit_code = kFailed;
  const Interruption interruption;
  with_application(choice, interruption.token(), [&](const LoadedApplication& application) {
    exit_code = check_application(arguments, application);
  });
  return exit_code;
}

int rebind_journals(const RunsArguments& arguments) {
  const auto ledger = open_new_ledger(arguments.ledger);
  return with_journals(arguments, [&](const ChosenJournals& chosen) {
    local::Forecast forecast{ledger.get()};
    List names;
    for (local::Store* store : journals_to_rebind(arguments, chosen)) {
      if (!arguments.dry_run) local::rebind_journal(*store, *ledger);
      forecast.add_runs_without_receipts(*store);
      names.push_back(store->name());
    }
    const Map answer{{"rebound", !arguments.dry_run},
                     {"journals", names},
                     {"ledger", ledger->store().name()},
                     {"runs", forecast.groups()}};
    arguments.print(answer, rebinding_text(answer));
    return kDone;
  });
}

}  // namespace ebb::cli

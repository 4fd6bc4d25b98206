// Looks after the runs of a journal that no resumer would come to: those that a deploy has stranded, those of
// a process that is gone, and those that this one has dropped. None is left without being listed.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "modules/durable-local/deploys/deployment.hpp"
#include "modules/durable-local/replay/execution.hpp"

namespace ebb::modules::durable_local {

/// It has no fiber of its own.
class Steward {
 public:
  Steward(Site site, Deployment deployment) : site_{std::move(site)}, deployment_{std::move(deployment)} {}

  /// Revives the steps that live runs may need, and warns of those that cannot be.
  void warn_of_threats();
  /// Call it about twice a lease.
  void pass();

 private:
  void survey(const std::set<std::string>& elsewhere, bool has_changed);
  void hold_stranded(const std::string& workflow, const std::set<std::string>& versions);
  bool has_overdue_runs(const std::string& workflow);
  void warn_if_overdue(const std::string& workflow);
  void hold_overdue(const std::string& workflow);
  void hold(const std::vector<std::pair<RunRecord, std::string>>& runs_and_reasons);
  void remind_of_cancelled();
  void correct_listings();
  void wind_up_cancelled(const std::shared_ptr<ledger::Owner>& owner);

  Site site_;
  Deployment deployment_;
  std::optional<std::vector<std::string>> owners_seen_;
  kernel::WallTime next_survey_{};
  /// This application's workflows that have live runs, and that no process has any more.
  std::set<std::string> orphaned_;
  /// The runs that it listed as held just as an execution took them.
  std::set<std::string> listed_in_a_race_;
  /// The workflows and versions that a survey has found this process able to run.
  std::set<std::pair<std::string, std::string>> runnable_;
};

}  // namespace ebb::modules::durable_local

// Finding and counting a journal's runs. It only reads, and works on every format.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "modules/durable-local/journal/records.hpp"
#include "modules/durable-local/journal/tables.hpp"

namespace ebb::modules::durable_local {

struct RunQuery {
  /// As users see it. Empty for any.
  std::string status{};
  /// Empty for any.
  std::string workflow{};
  /// The last run on the page before, which may be another journal's.
  std::optional<RunRecord> after{};
  std::size_t limit = 100;
};

/// The live runs that use one version of a workflow.
struct Cohort {
  std::string workflow;
  /// Empty for runs of format 1.
  std::string version;
  std::int64_t runs = 0;
};

/// The runs that it gives have no `inputs`, and no `state` if that is large: Runs::find() has those.
class Index {
 public:
  explicit Index(Tables& tables);

  /// Newest first.
  std::vector<RunRecord> list(const RunQuery& query);
  /// Those that await the token, or were the last to.
  std::vector<RunRecord> with_token(std::string_view token);
  /// The runs in this journal that those outermost scopes of the ledger belong to, by scope.
  std::map<std::string, RunRecord> of_scopes(const std::set<std::string>& scopes);

  std::vector<Cohort> cohorts();
  /// Gives `visit` the workflow's live runs, a page at a time.
  void for_live_runs(std::string_view workflow, const std::function<void(std::vector<RunRecord>)>& visit);
  /// When the workflow's most overdue run that is not held became due.
  std::optional<kernel::WallTime> first_due(std::string_view workflow);
  /// The ids of some of its cancelled runs that have waited since `before` to be wound up.
  std::vector<std::string> left_cancelled(std::string_view workflow, kernel::WallTime before,
                                          std::size_t limit);
  /// Whether one of the workflow's live runs is not held. It reads no run.
  bool has_unheld(std::string_view workflow);
  /// The live runs and the failed ones, by the status that users see. It reads no run but the held ones.
  std::map<std::string, std::int64_t, std::less<>> count_by_status();

 private:
  Tables& tables_;
  Sql page_, held_page_, with_token_, created_at_, cohorts_, live_page_, first_due_, left_cancelled_,
      has_unheld_, count_, count_held_;
};

}  // namespace ebb::modules::durable_local

// Finding and counting a journal's runs. It only reads, and works on every format.
#pragma once

#include <functional>
#include <optional>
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
  /// The id of the last run on the page before.
  std::string after{};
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

  /// Newest first. Throws ERR_DURABLE_RUN_NOT_FOUND for an `after` that is no run.
  std::vector<RunRecord> list(const RunQuery& query);
  /// Those that await the token, or were the last to.
  std::vector<RunRecord> with_token(std::string_view token);
  /// For each outermost scope of the ledger, the run that it belongs to, if that is in this journal.
  std::vector<std::optional<RunRecord>> of_scopes(const std::vector<std::string>& scopes);

  std::vector<Cohort> cohorts();
  /// Gives `visit` the workflow's live runs, a page at a time.
  void for_live_runs(std::string_view workflow, const std::function<void(std::vector<RunRecord>)>& visit);
  /// When the workflow's most overdue run that is not held became due.
  std::optional<kernel::WallTime> first_due(std::string_view workflow);
  /// By workflow.
  std::map<std::string, std::int64_t> count_held();

 private:
  Tables& tables_;
  Sql position_, page_, held_page_, with_token_, created_at_, cohorts_, live_page_, first_due_, count_held_;
};

}  // namespace ebb::modules::durable_local

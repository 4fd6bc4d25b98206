#include "modules/durable-local/journal/index.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include <fmt/format.h>

#include "ledger/tree/ids.hpp"
#include "value/text.hpp"

namespace ebb::modules::durable_local {
namespace {

constexpr std::array kLiveStatuses{status::kScheduled, status::kQueued, status::kRunning, status::kParked,
                                   status::kCancelling};
constexpr std::array kEndedStatuses{status::kCompleted, status::kFailed, status::kCancelled};

/// As `{columns}`, less what may be large.
std::string selecting(std::string_view rest) {
  return fmt::format(R"(SELECT id, workflow, status, created_at, due_at, claim, NULL, effects,
      CASE WHEN length(state) <= 16384 THEN state END, version, receipts, held, ended_at, owner
      FROM {{runs}} r WHERE {})",
                     rest);
}

std::string paging(std::string_view condition) {
  return selecting(fmt::format(R"({} AND ($1 = '' OR workflow = $1) AND (created_at, id) < ($2, $3)
      ORDER BY created_at DESC, id DESC LIMIT $4)",
                               condition));
}

/// Each status has its own stretch of one index, so a page is the newest of the first pages of each. $5 is
/// the status that users see, or empty.
std::string paging_by_status() {
  std::vector<std::string> pages;
  const auto add_page = [&](std::string_view stored) {
    const std::string wanted = stored == status::kCancelling
                                   ? "$5 IN ('', 'cancelled')"
                                   : fmt::format("$5 IN ('', '{}') AND ($5 = '' OR held IS NULL)", stored);
    pages.push_back(fmt::format("SELECT * FROM ({}) AS {}_runs",
                                paging(fmt::format("status = '{}' AND {}", stored, wanted)), stored));
  };
  std::ranges::for_each(kLiveStatuses, add_page);
  std::ranges::for_each(kEndedStatuses, add_page);
  return fmt::format("{} ORDER BY created_at DESC, id DESC LIMIT $4", fmt::join(pages, " UNION ALL "));
}

void add_runs(std::vector<RunRecord>& runs, const Rows& rows) {
  for (const List& row : rows) runs.push_back(read_run(row));
}

}  // namespace

Index::Index(Tables& tables)
    : tables_{tables},
      page_{tables.sql_in_any_format(paging_by_status())},
      held_page_{tables.sql_in_any_format(paging("held IS NOT NULL"))},
      with_token_{tables.sql_in_any_format(
          selecting("id IN (SELECT run FROM {p}waits WHERE token = $1) ORDER BY created_at DESC LIMIT 100"))},
      created_at_{tables.sql_in_any_format(selecting(R"(created_at = $1 AND status IN
          ('scheduled', 'queued', 'running', 'parked', 'cancelling', 'completed', 'failed', 'cancelled'))"))},
      // The inner groups are in the order of an index, so the runs need not be sorted.
      cohorts_{tables.sql_in_any_format(R"(SELECT workflow, version, CAST(sum(runs) AS BIGINT)
          FROM (SELECT workflow, version, count(*) AS runs FROM {runs} r WHERE {live}
                GROUP BY workflow, status, version) AS by_status
          GROUP BY workflow, version)")},
      live_page_{tables.sql_in_any_format(selecting(R"(status = $1 AND workflow || '' = $2
          AND (created_at, id) > ($3, $4) ORDER BY created_at, id LIMIT 256)"))},
      first_due_{tables.sql_in_any_format(R"(SELECT due_at FROM {runs} r
          WHERE workflow = $1 AND due_at IS NOT NULL AND held IS NULL ORDER BY due_at LIMIT 1)")},
      left_cancelled_{tables.sql_in_any_format(R"(SELECT id FROM {runs} r
          WHERE workflow = $1 AND {live} AND status = 'cancelling' AND due_at <= $2 LIMIT $3)")},
      has_unheld_{tables.sql_in_any_format(R"(SELECT 1
          WHERE (SELECT count(*) FROM {runs} r WHERE workflow = $1 AND {live})
            > (SELECT count(*) FROM {runs} r WHERE workflow = $1 AND held IS NOT NULL))")},
      count_{tables.sql_in_any_format("SELECT count(*) FROM {runs} r WHERE status = $1")},
      // The `||` keeps the planner from walking the index of all runs by status.
      count_held_{tables.sql_in_any_format(
          "SELECT status || '', count(*) FROM {runs} r WHERE held IS NOT NULL GROUP BY 1")} {}

std::vector<RunRecord> Index::list(const RunQuery& query) {
  const kernel::WallTime before = query.after ? query.after->created_at : kernel::WallTime::max();
  const Sql& page = query.status == status::kHeld ? held_page_ : page_;
  List parameters{query.workflow, millis_or_null(before), query.after ? query.after->id : "", query.limit};
  if (&page == &page_) parameters.push_back(query.status);
  std::vector<RunRecord> runs;
  add_runs(runs, tables_.execute_one(page, std::move(parameters)));
  return runs;
}

std::vector<RunRecord> Index::with_token(std::string_view token) {
  std::vector<RunRecord> runs;
  add_runs(runs, tables_.execute_one(with_token_, {token}));
  return runs;
}

// A scope's id begins with the time at which its run was created, and many runs may share one.
std::map<std::string, RunRecord> Index::of_scopes(const std::set<std::string>& scopes) {
  std::set<std::optional<kernel::WallTime>> times;
  for (const std::string& scope : scopes) times.insert(ledger::time_of_tree(scope));
  Batch batch;
  for (const auto& time : times) batch.push_back({&created_at_, {millis_or_null(time)}});
  std::map<std::string, RunRecord> runs;
  for (const Rows& rows : tables_.execute(std::move(batch))) {
    for (const List& row : rows) {
      RunRecord run = read_run(row);
      if (std::string scope = run.scope(); scopes.contains(scope))
        runs.emplace(std::move(scope), std::move(run));
    }
  }
  return runs;
}

std::vector<Cohort> Index::cohorts() {
  std::vector<Cohort> cohorts;
  for (const List& row : tables_.execute_one(cohorts_))
    cohorts.push_back({to_text(row[0]), text_or_empty(row[1]), row[2].as_int()});
  return cohorts;
}

void Index::for_live_runs(std::string_view workflow,
                          const std::function<void(std::vector<RunRecord>)>& visit) {
  for (const std::string_view stored : kLiveStatuses) {
    List position{stored, workflow, std::numeric_limits<std::int64_t>::min(), ""};
    for (Rows rows = tables_.execute_one(live_page_, position); !rows.empty();
         rows = tables_.execute_one(live_page_, position)) {
      position = {stored, workflow, rows.back()[3], rows.back()[0]};
      std::vector<RunRecord> page;
      add_runs(page, rows);
      visit(std::move(page));
    }
  }
}

std::optional<kernel::WallTime> Index::first_due(std::string_view workflow) {
  const Rows rows = tables_.execute_one(first_due_, {workflow});
  return rows.empty() ? std::nullopt : time_or_none(rows.front()[0]);
}

std::vector<std::string> Index::left_cancelled(std::string_view workflow, kernel::WallTime before,
                                               std::size_t limit) {
  std::vector<std::string> ids;
  for (const List& row : tables_.execute_one(left_cancelled_, {workflow, millis_or_null(before), limit}))
    ids.push_back(to_text(row[0]));
  return ids;
}

bool Index::has_unheld(std::string_view workflow) {
  return !tables_.execute_one(has_unheld_, {workflow}).empty();
}

std::map<std::string, std::int64_t, std::less<>> Index::count_by_status() {
  constexpr std::array kCounted{status::kScheduled, status::kQueued, status::kRunning, status::kParked,
                                status::kFailed};
  Batch batch;
  for (const std::string_view stored : kCounted) batch.push_back({&count_, {stored}});
  batch.push_back({&count_held_});
  const std::vector<Rows> results = tables_.execute(std::move(batch));

  std::map<std::string, std::int64_t, std::less<>> counts;
  for (std::size_t index = 0; index < kCounted.size(); ++index)
    counts.emplace(kCounted.at(index), results[index].front()[0].as_int());
  std::int64_t& held = counts[std::string{status::kHeld}];
  for (const List& row : results.back()) {
    held += row[1].as_int();
    const auto stored = counts.find(row[0].as_string());
    if (stored == counts.end()) continue;  // it is being cancelled
    // A run may have moved on between two statements.
    stored->second = std::max<std::int64_t>(stored->second - row[1].as_int(), 0);
  }
  return counts;
}

}  // namespace ebb::modules::durable_local

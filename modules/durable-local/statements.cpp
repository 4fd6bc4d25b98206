#include "modules/durable-local/statements.hpp"

#include <fmt/core.h>

namespace ebb::modules::durable_local {
namespace {

// `woken` marks a delivery that came while an execution held the run, so that parking does not sleep through
// it.
constexpr std::string_view kSchema = R"(
  CREATE TABLE {p}runs (
    id TEXT PRIMARY KEY, workflow TEXT NOT NULL, status TEXT NOT NULL, created_at BIGINT NOT NULL,
    due_at BIGINT, holder TEXT, woken INTEGER NOT NULL DEFAULT 0, inputs {bytes}, effects {bytes}, state {bytes});
  CREATE INDEX {p}runs_due ON {p}runs (workflow, due_at) WHERE due_at IS NOT NULL;
  CREATE TABLE {p}entries (run TEXT, path TEXT, entry {bytes} NOT NULL, PRIMARY KEY (run, path)) {options};
  CREATE TABLE {p}waits (run TEXT, path TEXT, token TEXT NOT NULL, PRIMARY KEY (run, path)) {options};
  CREATE INDEX {p}waits_token ON {p}waits (token);)";

constexpr std::string_view kColumns =
    "id, workflow, status, created_at, due_at, holder, inputs, effects, state";
constexpr std::string_view kUnended = "status IN ('scheduled', 'running', 'parked')";
constexpr std::string_view kTake =
    "SET holder = $1, due_at = $2, woken = 0, "
    "status = CASE WHEN status = 'cancelled' THEN status ELSE 'running' END";

std::string fill_in(std::string_view text, const Dialect& dialect) {
  return fmt::format(fmt::runtime(text), fmt::arg("p", dialect.prefix), fmt::arg("now", dialect.now),
                     fmt::arg("bytes", dialect.bytes_type), fmt::arg("options", dialect.table_options),
                     fmt::arg("skip_locked", dialect.skip_locked), fmt::arg("columns", kColumns),
                     fmt::arg("unended", kUnended), fmt::arg("take", kTake));
}

}  // namespace

Statements journal_statements(const Dialect& dialect) {
  const auto fill = [&](std::string_view text) { return fill_in(text, dialect); };
  return {
      .schema = fill(kSchema),
      .admit = fill(
          R"(INSERT INTO {p}runs (id, workflow, status, created_at, due_at, holder, inputs, effects, state)
                 VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
                 ON CONFLICT DO NOTHING RETURNING 1)"),
      .find = fill("SELECT {columns} FROM {p}runs WHERE id = $1"),
      .claim = fill("UPDATE {p}runs {take} WHERE id = $3 AND due_at <= $4 RETURNING {columns}"),
      .claim_due = fill(R"(UPDATE {p}runs {take} WHERE id IN (
                       SELECT id FROM {p}runs WHERE workflow = $3 AND due_at <= $5
                       ORDER BY due_at LIMIT $4 {skip_locked})
                     RETURNING {columns})"),
      .renew = fill("UPDATE {p}runs SET due_at = $3 WHERE id = $1 AND holder = $2"),
      .expire = fill("UPDATE {p}runs SET due_at = 0 WHERE due_at IS NOT NULL AND holder IS NOT NULL"),
      .first_due = fill("SELECT min(due_at) FROM {p}runs WHERE workflow = $1 AND due_at IS NOT NULL"),
      .entries = fill("SELECT path, entry FROM {p}entries WHERE run = $1"),
      .owned = fill("SELECT status FROM {p}runs WHERE id = $1 AND holder = $2"),
      .append = fill("INSERT INTO {p}entries SELECT id, $3, $4 FROM {p}runs WHERE id = $1 AND holder = $2"),
      .wait = fill("INSERT INTO {p}waits SELECT id, $3, $4 FROM {p}runs WHERE id = $1 AND holder = $2 ON "
                   "CONFLICT DO NOTHING"),
      // A cancelled run stays cancelled, and stays due until an execution has ended knowing that.
      .leave = fill(R"(UPDATE {p}runs SET holder = NULL,
                   status = CASE WHEN status = 'cancelled' THEN status ELSE $3 END,
                   state = CASE WHEN status = 'cancelled' THEN state ELSE $4 END,
                   due_at = CASE WHEN $3 = 'running' OR $3 = 'parked' AND (woken = 1 OR status = 'cancelled')
                                 THEN CAST($6 AS BIGINT) ELSE $5 END
                 WHERE id = $1 AND holder = $2)"),
      .drop_waits = fill(R"(DELETE FROM {p}waits WHERE run = $1
                        AND NOT EXISTS (SELECT 1 FROM {p}runs WHERE id = $1 AND {unended}))"),
      .abandon_waits = fill(R"(DELETE FROM {p}waits WHERE run = $1 AND substr(path, 1, length($3)) = $3
                           AND EXISTS (SELECT 1 FROM {p}runs WHERE id = $1 AND holder = $2))"),
      .awaiting =
          fill(R"(SELECT run, path FROM {p}waits w JOIN {p}runs ON id = run WHERE token = $1 AND {unended}
                      AND NOT EXISTS (SELECT 1 FROM {p}entries e WHERE e.run = w.run AND e.path = w.path)
                    ORDER BY created_at LIMIT 1)"),
      .wake = fill(R"(UPDATE {p}runs SET woken = 1, status = 'running',
                  due_at = CASE WHEN holder IS NULL THEN $2 ELSE due_at END
                WHERE id = $1 AND {unended})"),
      .note = fill(R"(INSERT INTO {p}entries SELECT id, $2, $3 FROM {p}runs WHERE id = $1 AND {unended}
                ON CONFLICT DO NOTHING RETURNING 1)"),
      .reopen = fill("UPDATE {p}runs SET status = 'running' WHERE id = $1 AND status = 'failed'"),
      // Only a run with effects has anything to wind up.
      .cancel = fill(R"(UPDATE {p}runs SET status = 'cancelled', state = $2,
                    due_at = CASE WHEN holder IS NOT NULL THEN due_at WHEN effects IS NOT NULL THEN $3 END
                  WHERE id = $1 AND {unended} RETURNING workflow)"),
      // The note of the journal's clock is an entry of no run.
      .read_clock = fill("SELECT {now}, (SELECT entry FROM {p}entries WHERE run = '' AND path = 'clock')"),
      .note_clock = fill(R"(INSERT INTO {p}entries AS old VALUES ('', 'clock', $1)
                      ON CONFLICT (run, path) DO UPDATE SET entry = $1 WHERE old.entry = $2 RETURNING 1)"),
      .keep_dates = fill(R"(UPDATE {p}runs SET due_at = due_at + $2
                      WHERE status = 'scheduled' AND state IS NULL AND due_at <= 9223372036854775807 - $2
                      AND EXISTS (SELECT 1 FROM {p}entries WHERE run = '' AND path = 'clock' AND entry = $1))"),
  };
}

}  // namespace ebb::modules::durable_local

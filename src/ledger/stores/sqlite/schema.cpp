// Each index either has only the few trees that are at work or in trouble, or grows at its end. So a commit
// touches the same few pages however large the ledger is. Only a scope that has a key adds a page of its own.
#include "ledger/stores/sqlite/schema.hpp"

#include <fmt/format.h>

#include "ledger/stores/formats.hpp"

namespace ebb::ledger {
namespace {

constexpr std::string_view kSqliteFormat1 = R"sql(
CREATE TABLE owners (
  id TEXT PRIMARY KEY, expires_at INTEGER NOT NULL, lock_inode INTEGER NOT NULL, lock_offset INTEGER NOT NULL
) WITHOUT ROWID;

CREATE TABLE trees (
  id TEXT PRIMARY KEY, namespace TEXT NOT NULL, name TEXT NOT NULL, kind INTEGER NOT NULL,
  created_at INTEGER NOT NULL, trace_id TEXT NOT NULL, status INTEGER NOT NULL, attention INTEGER NOT NULL,
  reason TEXT NOT NULL, due_at INTEGER, needs TEXT, owner TEXT, updated_at INTEGER NOT NULL,
  last_entry INTEGER NOT NULL, pruned INTEGER NOT NULL DEFAULT 0, news INTEGER NOT NULL DEFAULT 0
) WITHOUT ROWID;
CREATE INDEX trees_by_status ON trees (namespace, status, id);
CREATE INDEX trees_owned ON trees (owner, id) WHERE owner IS NOT NULL;
CREATE INDEX trees_due ON trees (namespace, due_at) WHERE owner IS NULL AND due_at IS NOT NULL;
CREATE INDEX trees_wanting_attention ON trees (id) WHERE attention != 0;
CREATE INDEX trees_at_rest ON trees (namespace, updated_at)
  WHERE pruned = 0 AND owner IS NULL AND due_at IS NULL AND attention = 0 AND status IN (1, 3);

CREATE TABLE entries (
  position INTEGER PRIMARY KEY, previous INTEGER NOT NULL, tree TEXT NOT NULL, sequence INTEGER NOT NULL,
  write_id INTEGER NOT NULL, note BLOB, records BLOB, payloads BLOB
);
CREATE TABLE filed (position INTEGER NOT NULL);
INSERT INTO filed VALUES (0);

CREATE TABLE news (
  tree TEXT NOT NULL, position INTEGER NOT NULL, record BLOB, payloads BLOB, PRIMARY KEY (tree, position)
);

CREATE TABLE resources (
  segment INTEGER, type TEXT, key TEXT, tree TEXT, PRIMARY KEY (segment, type, key, tree)
) WITHOUT ROWID;
)sql";

// A format 1 process gives `owners` four values, so the new columns also keep it from joining.
constexpr std::string_view kSqliteFormat2 = R"sql(
ALTER TABLE owners ADD lease INTEGER NOT NULL DEFAULT 0;
ALTER TABLE owners ADD namespace TEXT;
ALTER TABLE owners ADD journals TEXT;
ALTER TABLE owners ADD runs_worker INTEGER NOT NULL DEFAULT 0;

CREATE TABLE identity (id TEXT NOT NULL);
INSERT INTO identity VALUES (lower(hex(randomblob(16))));

ALTER TABLE trees ADD queue TEXT NOT NULL DEFAULT '';
ALTER TABLE trees ADD due_since INTEGER NOT NULL DEFAULT 0;
ALTER TABLE trees ADD journal TEXT NOT NULL DEFAULT '';
UPDATE trees INDEXED BY trees_due SET due_since = updated_at WHERE owner IS NULL AND due_at IS NOT NULL;
DROP INDEX trees_due;
CREATE INDEX trees_due ON trees (namespace, queue, due_at) WHERE owner IS NULL AND due_at IS NOT NULL;
CREATE INDEX trees_due_since ON trees (due_since) WHERE owner IS NULL AND due_at IS NOT NULL;

CREATE INDEX resources_by_tree ON resources (tree);

CREATE TABLE keys (
  key TEXT PRIMARY KEY, tree TEXT NOT NULL, inputs TEXT NOT NULL, lifetime INTEGER NOT NULL
) WITHOUT ROWID;
CREATE INDEX keys_by_tree ON keys (tree);
)sql";

}  // namespace

void extend_sqlite_schema(db::Sqlite& database, std::int64_t format) {
  database.run_script(steps_after(format, FormatSteps{kSqliteFormat1, kSqliteFormat2}));
  database.run_script(fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}",
                                  kLedgerApplicationId, kFormatVersion));
}

}  // namespace ebb::ledger

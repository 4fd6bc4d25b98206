#include "ledger/stores/postgres/schema.hpp"

#include <fmt/format.h>

#include "ledger/stores/formats.hpp"
#include "ledger/stores/postgres/functions.hpp"

namespace ebb::ledger {
namespace {

constexpr std::string_view kPostgresFormat1 = R"sql(
CREATE TABLE ebb_format (version integer NOT NULL);

CREATE TABLE ebb_owners (id text COLLATE "C" PRIMARY KEY, expires_at bigint NOT NULL);

CREATE TABLE ebb_trees (
  id text COLLATE "C" PRIMARY KEY, namespace text COLLATE "C" NOT NULL, name text NOT NULL,
  kind integer NOT NULL, created_at bigint NOT NULL, trace_id text NOT NULL, status integer NOT NULL,
  attention integer NOT NULL, reason text NOT NULL, due_at bigint, needs jsonb, owner text COLLATE "C",
  updated_at bigint NOT NULL, pruned integer NOT NULL DEFAULT 0, news integer NOT NULL DEFAULT 0
);
CREATE INDEX ebb_trees_by_status ON ebb_trees (namespace, status, id);
CREATE INDEX ebb_trees_owned ON ebb_trees (owner, id) WHERE owner IS NOT NULL;
CREATE INDEX ebb_trees_due ON ebb_trees (namespace, due_at, id) WHERE owner IS NULL AND due_at IS NOT NULL;
CREATE INDEX ebb_trees_wanting_attention ON ebb_trees (id) WHERE attention <> 0;
CREATE INDEX ebb_trees_at_rest ON ebb_trees (namespace, updated_at)
  WHERE pruned = 0 AND owner IS NULL AND due_at IS NULL AND attention = 0 AND status IN (1, 3);

CREATE TABLE ebb_entries (
  tree text COLLATE "C", sequence bigint, write_id bigint NOT NULL, records bytea, payloads bytea,
  PRIMARY KEY (tree, sequence)
);

CREATE TABLE ebb_news (
  tree text COLLATE "C", position integer, record bytea, payloads bytea, PRIMARY KEY (tree, position)
);

CREATE TABLE ebb_resources (
  type text COLLATE "C", key text COLLATE "C", tree text COLLATE "C", PRIMARY KEY (type, key, tree)
);
)sql";

// A format 1 process gives no `lease`. The constraint's name is all that it can be told when it tries to
// join.
constexpr std::string_view kPostgresFormat2 = R"sql(
ALTER TABLE ebb_owners ADD lease bigint, ADD namespace text COLLATE "C", ADD journals jsonb,
  ADD runs_worker boolean NOT NULL DEFAULT false;
UPDATE ebb_owners SET lease = 0;
ALTER TABLE ebb_owners ADD CONSTRAINT "a newer Ebb has upgraded this ledger: stop this process"
  CHECK (lease IS NOT NULL);

CREATE TABLE ebb_identity (id text NOT NULL);
INSERT INTO ebb_identity VALUES (replace(gen_random_uuid()::text, '-', ''));

ALTER TABLE ebb_trees ADD queue text COLLATE "C" NOT NULL DEFAULT '', ADD due_since bigint NOT NULL DEFAULT 0,
  ADD journal text NOT NULL DEFAULT '';
UPDATE ebb_trees SET due_since = updated_at WHERE owner IS NULL AND due_at IS NOT NULL;
DROP INDEX ebb_trees_due;
CREATE INDEX ebb_trees_due ON ebb_trees (namespace, queue, due_at, id) WHERE owner IS NULL AND due_at IS NOT NULL;
CREATE INDEX ebb_trees_due_since ON ebb_trees (due_since) WHERE owner IS NULL AND due_at IS NOT NULL;
CREATE INDEX ebb_resources_by_tree ON ebb_resources (tree);

CREATE TABLE ebb_keys (
  key text COLLATE "C" PRIMARY KEY, tree text COLLATE "C" NOT NULL, inputs text NOT NULL, lifetime bigint NOT NULL
);
CREATE INDEX ebb_keys_by_tree ON ebb_keys (tree);

DROP FUNCTION IF EXISTS ebb_write, ebb_claim_due;
)sql";

constexpr std::int64_t kSetUpLockKey = 0x4562624c65646772;  // "EbbLedgr"

std::size_t count_live_owners(db::PgConnection& connection, const db::PgCall& call) {
  return connection.run_script("SELECT count(*) FROM ebb_owners WHERE expires_at > ebb_now()", call)
      .rows.at(0)[0]
      .as_uint();
}

/// Keeps older processes from joining or renewing unseen, and puts what is new in the ledger's own schema.
void lock_ledger(db::PgConnection& connection, const db::PgCall& call) {
  connection.run_script(
      "SET LOCAL lock_timeout = '5s'; LOCK ebb_format, ebb_trees, ebb_owners; "
      "SELECT set_config('search_path', relnamespace::regnamespace::text, true) FROM pg_class "
      "WHERE oid = 'ebb_format'::regclass",
      call);
}

void extend_postgres_schema(db::PgConnection& connection, std::int64_t format, const db::PgCall& call) {
  connection.run_script(fmt::format("{}{}SELECT ebb_remove_owner(id) FROM ebb_owners; "
                                    "DELETE FROM ebb_format; INSERT INTO ebb_format VALUES ({})",
                                    steps_after(format, FormatSteps{kPostgresFormat1, kPostgresFormat2}),
                                    postgres_functions(), kFormatVersion),
                        call);
}

}  // namespace

std::map<std::string, std::string> postgres_planner_settings() {
  return {{"plan_cache_mode", "force_generic_plan"},
          {"enable_seqscan", "off"},
          {"enable_bitmapscan", "off"},
          {"enable_hashjoin", "off"},
          {"enable_mergejoin", "off"},
          {"enable_sort", "off"},
          {"jit", "off"}};
}

std::int64_t read_postgres_format(db::PgConnection& connection, std::string_view store,
                                  const db::PgCall& call) {
  // Read from the catalogue itself: to_regclass() may answer from a cache that is older than the lock.
  const db::PgResult tables = connection.run_script(
      "SELECT 1 FROM pg_tables WHERE tablename = 'ebb_format' AND schemaname = ANY (current_schemas(false))",
      call);
  if (tables.rows.empty()) return 0;
  const std::int64_t format =
      connection.run_script("SELECT coalesce(max(version), 0) FROM ebb_format", call).rows.at(0)[0].as_int();
  check_format_version(store, format);
  return format;
}

std::size_t upgrade_postgres_if_alone(db::PgConnection& connection, std::string_view store,
                                      const db::PgCall& call) {
  connection.run_script(fmt::format("SELECT pg_advisory_xact_lock({})", kSetUpLockKey), call);
  const std::int64_t format = read_postgres_format(connection, store, call);
  std::size_t live_owners = 0;
  if (format != 0 && format != kFormatVersion) {
    // First without the lock, which would hold up the very processes that are being waited for.
    live_owners = count_live_owners(connection, call);
    if (live_owners == 0) {
      lock_ledger(connection, call);
      live_owners = count_live_owners(connection, call);
    }
  }
  if (format != kFormatVersion && live_owners == 0) extend_postgres_schema(connection, format, call);
  return live_owners;
}

}  // namespace ebb::ledger

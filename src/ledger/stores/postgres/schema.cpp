// Every change is one statement, and so one round trip during which the server never waits for its client: a
// process that freezes holds no lock.
//
// The fence is the owner's row. A function locks it before it reads a tree, and removing an owner needs the
// same lock. So no write outlives its owner, and the repeat of a write waits for the try before it.
#include "ledger/stores/postgres/schema.hpp"

#include <fmt/format.h>

#include "ebb/error.hpp"
#include "ledger/stores/open.hpp"
#include "ledger/stores/rows.hpp"

namespace ebb::ledger {

// Plans are kept, and often made while the tables are still empty, so they are steered away from scans.
const std::string_view kPostgresSessionSetup = R"sql(
SET default_transaction_isolation = 'read committed';
SET plan_cache_mode = force_generic_plan;
SET enable_seqscan = off; SET enable_bitmapscan = off; SET enable_hashjoin = off; SET enable_mergejoin = off;
SET enable_sort = off; SET jit = off;
SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off';
)sql";

namespace {

constexpr std::string_view kPostgresTables = R"sql(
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

CREATE FUNCTION ebb_now() RETURNS bigint LANGUAGE sql STABLE
  AS $$ SELECT floor(extract(epoch FROM statement_timestamp()) * 1000)::bigint $$;
)sql";

// Returns the places, from 1, of the writes that are fenced.
constexpr std::string_view kPostgresWrite = R"sql(
CREATE FUNCTION ebb_write(
  _tree text[], _owner text[], _write_id bigint[], _sequence bigint[], _records bytea[], _payloads bytea[],
  _compact boolean[], _namespace text[], _name text[], _kind integer[], _created_at bigint[], _trace_id text[],
  _status integer[], _attention integer[], _reason text[], _due_at bigint[], _needs text[], _release boolean[],
  _news_read bigint[], _resource_place bigint[], _resource_type text[], _resource_key text[]
) RETURNS SETOF bigint LANGUAGE plpgsql AS $$
DECLARE
  _now bigint := ebb_now();
  _present text[] := ARRAY(SELECT id FROM ebb_owners WHERE id = ANY (_owner) ORDER BY id FOR UPDATE);
BEGIN
  RETURN QUERY
  WITH judged AS MATERIALIZED (
    SELECT w.*, head.id IS NULL AS is_new, later.is_repeat,
      later.is_repeat IS NULL AND w.owner = ANY (_present) AND
        CASE WHEN head.id IS NULL THEN w.namespace IS NOT NULL ELSE head.owner IS NOT DISTINCT FROM w.owner END
        AS accepted
    FROM unnest(_tree, _owner, _write_id, _sequence, _records, _payloads, _compact, _namespace, _name, _kind,
                _created_at, _trace_id, _status, _attention, _reason, _due_at, _needs, _release, _news_read)
      WITH ORDINALITY AS w (tree, owner, write_id, sequence, records, payloads, compact, namespace, name, kind,
                            created_at, trace_id, status, attention, reason, due_at, needs, release, news_read,
                            place)
    LEFT JOIN LATERAL (SELECT id, owner FROM ebb_trees WHERE id = w.tree LIMIT 1) head ON true
    LEFT JOIN LATERAL (
      SELECT e.sequence = w.sequence AND e.write_id = w.write_id AS is_repeat FROM ebb_entries e
      WHERE e.tree = w.tree AND e.sequence >= w.sequence ORDER BY e.sequence LIMIT 1) later ON true
  ), created AS (
    INSERT INTO ebb_trees
    SELECT tree, namespace, name, kind, created_at, trace_id, status, attention, reason, due_at, needs::jsonb,
      CASE WHEN NOT release THEN owner END, _now
    FROM judged WHERE accepted AND is_new
  ), summarised AS (
    UPDATE ebb_trees t SET status = w.status, reason = w.reason, updated_at = _now,
      owner = CASE WHEN NOT w.release THEN w.owner END,
      attention = CASE WHEN t.news > w.news_read THEN w.attention | {late_news} ELSE w.attention END,
      due_at = CASE WHEN t.news > w.news_read THEN _now ELSE w.due_at END,
      needs = CASE WHEN t.news <= w.news_read THEN w.needs::jsonb END
    FROM judged w WHERE t.id = w.tree AND w.accepted AND NOT w.is_new AND w.status IS NOT NULL
  ), compacted AS (
    DELETE FROM ebb_entries e USING judged w
    WHERE e.tree = w.tree AND e.payloads IS NULL AND w.accepted AND w.compact
  ), appended AS (
    INSERT INTO ebb_entries SELECT tree, sequence, write_id, records, payloads FROM judged WHERE accepted
  ), fenced AS (
    SELECT place, is_repeat FROM judged WHERE NOT accepted
  ), indexed AS (
    INSERT INTO ebb_resources
    SELECT r.type, r.key, _tree[r.place]
    FROM unnest(_resource_place, _resource_type, _resource_key) AS r (place, type, key)
    WHERE r.place NOT IN (SELECT place FROM fenced) ON CONFLICT DO NOTHING
  )
  SELECT place FROM fenced WHERE is_repeat IS NOT TRUE;
END $$;
)sql";

constexpr std::string_view kPostgresClaims = R"sql(
CREATE FUNCTION ebb_remove_owner(_owner text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  DELETE FROM ebb_owners WHERE id = _owner;
  UPDATE ebb_trees SET owner = NULL, attention = attention | {owner_lost}, due_at = ebb_now(), needs = NULL
  WHERE owner = _owner;
END $$;

CREATE FUNCTION ebb_claim(_owner text, _tree text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  _holder text;
BEGIN
  SELECT owner INTO _holder FROM ebb_trees WHERE id = _tree;
  IF NOT FOUND THEN RETURN 'missing'; END IF;
  PERFORM FROM ebb_owners WHERE id = _owner FOR UPDATE;
  IF NOT FOUND THEN RETURN 'busy'; END IF;
  PERFORM FROM ebb_owners WHERE id = _holder AND id <> _owner AND expires_at <= ebb_now() FOR UPDATE SKIP LOCKED;
  IF FOUND THEN PERFORM ebb_remove_owner(_holder); END IF;
  UPDATE ebb_trees SET owner = _owner WHERE id = _tree AND coalesce(owner, _owner) = _owner;
  RETURN CASE WHEN FOUND THEN 'claimed' ELSE 'busy' END;
END $$;

CREATE FUNCTION ebb_claim_due(_owner text, _namespace text, _handlers jsonb, _limit bigint)
RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
  _now bigint := ebb_now();
  _lapsed text;
BEGIN
  -- Locking a row is a write, which an idle worker should not cause.
  IF NOT EXISTS (SELECT FROM ebb_owners WHERE id <> _owner AND expires_at <= _now) THEN
    PERFORM FROM ebb_trees
    WHERE namespace = _namespace AND owner IS NULL AND due_at <= _now AND coalesce(needs, '[]') <@ _handlers
    ORDER BY due_at, id LIMIT 1;
    IF NOT FOUND THEN RETURN; END IF;
  END IF;
  PERFORM FROM ebb_owners WHERE id = _owner FOR UPDATE;
  IF NOT FOUND THEN RETURN; END IF;
  FOR _lapsed IN SELECT id FROM ebb_owners WHERE id <> _owner AND expires_at <= _now FOR UPDATE SKIP LOCKED LOOP
    PERFORM ebb_remove_owner(_lapsed);
  END LOOP;
  RETURN QUERY
  WITH taken AS (
    UPDATE ebb_trees SET owner = _owner WHERE id = ANY (ARRAY(
      SELECT id FROM ebb_trees
      WHERE namespace = _namespace AND owner IS NULL AND due_at <= _now AND coalesce(needs, '[]') <@ _handlers
      ORDER BY due_at, id LIMIT _limit FOR UPDATE SKIP LOCKED))
    RETURNING id, due_at
  )
  SELECT id FROM taken ORDER BY due_at, id;
END $$;
)sql";

constexpr std::int64_t kSetUpLockKey = 0x4562624c65646772;  // "EbbLedgr"

bool holds_postgres_ledger(db::PgConnection& connection, std::string_view store, const db::PgCall& call) {
  // Read from the catalogue itself: to_regclass() may answer from a cache that is older than the lock.
  const db::PgResult tables = connection.run_script(
      "SELECT 1 FROM pg_tables WHERE tablename = 'ebb_format' AND schemaname = ANY (current_schemas(false))",
      call);
  if (tables.rows.empty()) return false;
  const db::PgResult version =
      connection.run_script("SELECT coalesce(max(version), 0) FROM ebb_format", call);
  check_format_version(store, version.rows.at(0)[0].as_int());
  return true;
}

}  // namespace

void prepare_postgres_schema(db::PgConnection& connection, std::string_view store, bool create,
                             const db::PgCall& call) {
  if (holds_postgres_ledger(connection, store, call)) return;
  if (!create) {
    throw Error{kStoreMissing,
                fmt::format("There is no ledger in '{}'. An application makes its ledger when it "
                            "first runs; name that one with --ledger or EBB_LEDGER.",
                            store)};
  }
  connection.run_script(fmt::format("BEGIN; SET LOCAL idle_in_transaction_session_timeout = '10s'; "
                                    "SELECT pg_advisory_xact_lock({})",
                                    kSetUpLockKey),
                        call);
  if (!holds_postgres_ledger(connection, store, call)) {
    connection.run_script(
        fmt::format("{}{}{}INSERT INTO ebb_format VALUES ({})", kPostgresTables,
                    fmt::format(kPostgresWrite, fmt::arg("late_news", kLateNews)),
                    fmt::format(kPostgresClaims, fmt::arg("owner_lost", kOwnerLost)), kFormatVersion),
        call);
  }
  connection.run_script("COMMIT", call);
}

}  // namespace ebb::ledger

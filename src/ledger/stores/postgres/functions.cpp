// Every change is one round trip, during which the server does not wait for its client: a process that
// freezes holds no lock, unless it does so in the middle of sending. See db/postgres_own.hpp for that.
//
// The fence is the owner's row. A function locks it before it reads a tree, and removing an owner needs the
// same lock. So no write outlives its owner, and the repeat of a write waits for the try before it.
#include "ledger/stores/postgres/functions.hpp"

#include <fmt/format.h>

#include "ledger/stores/rows.hpp"
#include "ledger/stores/store.hpp"

namespace ebb::ledger {
namespace {

// Not the statement's time: after a wait for a lock, that would make a fresh lease seem to be from the
// future.
constexpr std::string_view kPostgresClock = R"sql(
CREATE OR REPLACE FUNCTION ebb_now() RETURNS bigint LANGUAGE sql VOLATILE
  AS $$ SELECT floor(extract(epoch FROM clock_timestamp()) * 1000)::bigint $$;

CREATE OR REPLACE FUNCTION ebb_restart_future_leases() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  UPDATE ebb_owners SET expires_at = ebb_now() + lease WHERE id = ANY (ARRAY(
    SELECT id FROM ebb_owners WHERE expires_at - lease > ebb_now() + {tolerance} FOR UPDATE SKIP LOCKED));
END $$;

CREATE OR REPLACE FUNCTION ebb_hasten_future_trees() RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  _now bigint := ebb_now();
BEGIN
  UPDATE ebb_trees SET due_at = _now, due_since = _now WHERE id = ANY (ARRAY(
    SELECT id FROM ebb_trees
    WHERE owner IS NULL AND due_at IS NOT NULL AND due_since > _now + {tolerance}
      AND due_since > ebb_now() + {tolerance}
    ORDER BY due_since FOR UPDATE SKIP LOCKED));
END $$;
)sql";

// Returns the places, from 1, of the writes that are fenced. Parameters since format 1 have defaults: an
// older process must hear that its write is fenced before it posts its late news.
constexpr std::string_view kPostgresWrite = R"sql(
CREATE OR REPLACE FUNCTION ebb_write(
  _tree text[], _owner text[], _write_id bigint[], _sequence bigint[], _records bytea[], _payloads bytea[],
  _compact boolean[], _namespace text[], _name text[], _kind integer[], _created_at bigint[], _trace_id text[],
  _status integer[], _attention integer[], _reason text[], _due_at bigint[], _needs text[], _release boolean[],
  _news_read bigint[], _resource_place bigint[], _resource_type text[], _resource_key text[],
  _queue text[] DEFAULT NULL, _due_since bigint[] DEFAULT NULL, _journal text[] DEFAULT NULL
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
                _created_at, _trace_id, _status, _attention, _reason, _due_at, _needs, _release, _news_read,
                _queue, _due_since, _journal)
      WITH ORDINALITY AS w (tree, owner, write_id, sequence, records, payloads, compact, namespace, name, kind,
                            created_at, trace_id, status, attention, reason, due_at, needs, release, news_read,
                            queue, due_since, journal, place)
    LEFT JOIN LATERAL (SELECT id, owner FROM ebb_trees WHERE id = w.tree LIMIT 1) head ON true
    LEFT JOIN LATERAL (
      SELECT e.sequence = w.sequence AND e.write_id = w.write_id AS is_repeat FROM ebb_entries e
      WHERE e.tree = w.tree AND e.sequence >= w.sequence ORDER BY e.sequence LIMIT 1) later ON true
  ), created AS (
    INSERT INTO ebb_trees
    SELECT tree, namespace, name, kind, created_at, trace_id, status, attention, reason, due_at, needs::jsonb,
      CASE WHEN NOT release THEN owner END, _now, 0, 0, queue, due_since, journal
    FROM judged WHERE accepted AND is_new
  ), summarised AS (
    UPDATE ebb_trees t SET status = w.status, reason = w.reason, journal = w.journal, updated_at = _now,
      owner = CASE WHEN NOT w.release THEN w.owner END,
      attention = CASE WHEN t.news > w.news_read THEN w.attention | {late_news} ELSE w.attention END,
      due_at = CASE WHEN t.news > w.news_read THEN _now ELSE w.due_at END,
      due_since = CASE WHEN t.news > w.news_read THEN _now ELSE w.due_since END,
      queue = CASE WHEN t.news > w.news_read THEN '' ELSE w.queue END,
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
CREATE OR REPLACE FUNCTION ebb_remove_owner(_owner text) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  _now bigint := ebb_now();
BEGIN
  DELETE FROM ebb_owners WHERE id = _owner;
  UPDATE ebb_trees SET owner = NULL, attention = attention | {owner_lost}, due_at = _now, due_since = _now,
    queue = '', needs = NULL
  WHERE owner = _owner;
END $$;

CREATE OR REPLACE FUNCTION ebb_claim(_owner text, _tree text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  _holder text;
BEGIN
  SELECT owner INTO _holder FROM ebb_trees WHERE id = _tree;
  IF NOT FOUND THEN RETURN 'missing'; END IF;
  PERFORM FROM ebb_owners WHERE id = _owner FOR UPDATE;
  IF NOT FOUND THEN RETURN 'busy'; END IF;
  PERFORM ebb_restart_future_leases();
  PERFORM FROM ebb_owners WHERE id = _holder AND id <> _owner AND expires_at <= ebb_now() FOR UPDATE SKIP LOCKED;
  IF FOUND THEN PERFORM ebb_remove_owner(_holder); END IF;
  UPDATE ebb_trees SET owner = _owner WHERE id = _tree AND coalesce(owner, _owner) = _owner;
  RETURN CASE WHEN FOUND THEN 'claimed' ELSE 'busy' END;
END $$;

CREATE OR REPLACE FUNCTION ebb_claim_due(
  _owner text, _namespace text, _handlers jsonb, _limit bigint, _queue text, _latest_first boolean
) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
  _now bigint;
  _lapsed text;
  _taken text[];
BEGIN
  IF _queue = '' AND EXISTS (SELECT FROM ebb_owners WHERE id = _owner) THEN
    PERFORM ebb_restart_future_leases();
    PERFORM ebb_hasten_future_trees();
  END IF;
  _now := ebb_now();
  -- Locking a row is a write, which an idle worker should not cause.
  IF NOT EXISTS (SELECT FROM ebb_owners WHERE id <> _owner AND expires_at <= _now) THEN
    PERFORM FROM {due} ORDER BY due_at, id LIMIT 1;
    IF NOT FOUND THEN RETURN; END IF;
  END IF;
  PERFORM FROM ebb_owners WHERE id = _owner FOR UPDATE;
  IF NOT FOUND THEN RETURN; END IF;
  FOR _lapsed IN SELECT id FROM ebb_owners WHERE id <> _owner AND expires_at <= _now FOR UPDATE SKIP LOCKED LOOP
    PERFORM ebb_remove_owner(_lapsed);
  END LOOP;
  _now := ebb_now();  -- the removed owners' trees are due from a moment ago
  IF _latest_first THEN
    _taken := ARRAY(SELECT id FROM {due} ORDER BY due_at DESC, id DESC LIMIT _limit FOR UPDATE SKIP LOCKED);
  ELSE
    _taken := ARRAY(SELECT id FROM {due} ORDER BY due_at, id LIMIT _limit FOR UPDATE SKIP LOCKED);
  END IF;
  UPDATE ebb_trees SET owner = _owner WHERE id = ANY (_taken);
  RETURN QUERY SELECT unnest(_taken);
END $$;
)sql";

// Each subquery that ends in OFFSET 0 is a lookup by key, which the planner may not turn into a join.
constexpr std::string_view kPostgresForget = R"sql(
CREATE OR REPLACE FUNCTION ebb_forget(_namespace text, _before bigint, _tree text[], _earlier_below text[])
RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
  _chosen text[];
  _needed text[];
  _deleted text[];
BEGIN
  _chosen := ARRAY(
    SELECT head.id FROM unnest(_tree) AS old (id),
      LATERAL (SELECT * FROM ebb_trees WHERE id = old.id OFFSET 0 FOR UPDATE SKIP LOCKED) head
    WHERE namespace = _namespace AND updated_at < _before AND {at_rest} AND {no_live_key});
  _needed := ARRAY(
    WITH named AS MATERIALIZED (
      SELECT old.id, old.earlier_below COLLATE "C" AS earlier_below, type, key
      FROM unnest(_tree, _earlier_below) AS old (id, earlier_below),
        LATERAL (SELECT type, key FROM ebb_resources WHERE tree = old.id OFFSET 0) resource
      WHERE old.id = ANY (_chosen) AND key <> ''
    ), shared AS MATERIALIZED (
      SELECT type, key, max(earlier_below) AS below, array_agg(id) AS ids, array_agg(earlier_below) AS belows
      FROM named GROUP BY type, key
    )
    SELECT DISTINCT old.id FROM shared, LATERAL (
      SELECT r.tree FROM ebb_resources r
      WHERE r.type = shared.type AND r.key BETWEEN shared.key AND shared.key AND r.tree < shared.below
        AND r.tree <> ALL (_chosen)
        AND (SELECT namespace = _namespace AND NOT (pruned <> 0 AND {at_rest}) FROM ebb_trees WHERE id = r.tree)
      ORDER BY r.key, r.tree LIMIT 1) first_rival, unnest(ids, belows) AS old (id, earlier_below)
    WHERE first_rival.tree < old.earlier_below COLLATE "C");
  _deleted := ARRAY(SELECT id FROM unnest(_chosen) AS id WHERE id <> ALL (_needed) ORDER BY id COLLATE "C");

  DELETE FROM ebb_keys WHERE tree = ANY (_chosen);
  UPDATE ebb_trees SET pruned = 1 WHERE id = ANY (_needed) AND pruned = 0;
  UPDATE ebb_entries SET payloads = NULL WHERE tree = ANY (_needed) AND payloads IS NOT NULL;
  UPDATE ebb_news SET payloads = NULL WHERE tree = ANY (_needed) AND payloads IS NOT NULL;
  DELETE FROM ebb_entries WHERE tree = ANY (_deleted);
  DELETE FROM ebb_news WHERE tree = ANY (_deleted);
  DELETE FROM ebb_resources WHERE tree = ANY (_deleted);
  DELETE FROM ebb_trees WHERE id = ANY (_deleted);
  RETURN QUERY SELECT unnest(_deleted);
END $$;
)sql";

/// The trees that ebb_claim_due() may take.
constexpr std::string_view kPostgresDue =
    "ebb_trees WHERE namespace = _namespace AND queue = _queue AND owner IS NULL AND due_at <= _now "
    "AND coalesce(needs, '[]') <@ _handlers";

}  // namespace

std::string postgres_functions() {
  return fmt::format(kPostgresClock, fmt::arg("tolerance", kClockTolerance.count())) +
         fmt::format(kPostgresWrite, fmt::arg("late_news", kLateNews)) +
         fmt::format(kPostgresForget, fmt::arg("at_rest", kAtRestCondition),
                     fmt::arg("no_live_key", kPostgresNoLiveKey)) +
         fmt::format(kPostgresClaims, fmt::arg("owner_lost", kOwnerLost), fmt::arg("due", kPostgresDue));
}

}  // namespace ebb::ledger

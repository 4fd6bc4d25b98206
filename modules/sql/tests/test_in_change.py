"""Which statements make a failed change unknown, and undos that are asked for inside a transaction."""
import json
import unittest

from ebb_changes import FAULT, THROW, UNKNOWN, ChangeTest, sequence, swallow
from ebb_databases import OnPostgres, OnSqlite

FAILED = "INTERNAL_ERROR"
INSERT = "INSERT INTO t VALUES (1)"


def run(sql, connection="db", name="run", bindings=()):
    return (f"{{ name: {name}, invoke: {{ kind: Sql.Command, connection: !ref {connection} }}, "
            f"inputs: {{ sql: {json.dumps(sql)}, bindings: {json.dumps(bindings)} }} }}")


def transaction(*steps, connection="db"):
    target = f"{{ kind: Sql.Transaction, connection: !ref {connection}, steps: {sequence(*steps)} }}"
    return f"{{ name: tx, invoke: {target} }}"


class InChange(ChangeTest):
    def setUp(self):
        super().setUp()
        self.sql("CREATE TABLE t (x integer UNIQUE)")
        self.connect()

    def connect(self, fields=""):
        self.resources = [f"kind: {self.kind}\nmetadata: {{ name: {name} }}\n{self.connection}\n{fields}"
                          for name in ("db", "twin")]

    def outcome(self, *steps, **options):
        self.sql("DELETE FROM t")
        return self.code_of_change(*steps, **options)

    def undo_in_transaction(self, held, undo):
        """Roll back a change whose undo is the step `undo`, in a transaction that has run `held`."""
        self.sql("DELETE FROM t")
        resources = [f"""
kind: Effect.Scope
metadata: {{ name: scope }}
steps:
  - name: act
    invoke: {{ kind: Effect.Action, id: add, execute: {{ invoke: {sequence(run(INSERT))} }},
               recover: {{ invoke: {sequence(undo)} }} }}
outputs: {{ ref: !cel boundary.ref }}""", f"""
kind: Sql.Transaction
metadata: {{ name: cancelling }}
connection: !ref db
inputs: !cel inputs
steps:
  kind: Run.Sequence
  steps:
    - {run(held) if held else "{ name: idle, value: 0 }"}
    - {{ name: back, invoke: {{ kind: Effect.Rollback }}, inputs: {{ scope: !cel inputs.ref }} }}
    - name: check
      if: !cel "steps.back.result.status != 'completed'"
      then: [{{ name: stop, throw: {{ code: INCOMPLETE, data: !cel steps.back.result }} }}]"""]
        return self.error_of("{ name: first, invoke: !ref scope }",
                             "{ name: second, invoke: !ref cancelling, inputs: !cel steps.first.result }",
                             resources=resources)

    def assert_refused_for_the_transaction(self, held, undo):
        error = json.dumps(self.undo_in_transaction(held, undo))
        self.assertIn("EFFECT_ZONE_VIOLATED", error)
        self.assertIn("transaction 'cancelling' holds on the connection 'db'", error)

    def assert_undone(self, held, undo):
        self.assertEqual(self.undo_in_transaction(held, undo), {})
        self.assertNotIn("1", self.column("SELECT x FROM t"))


class BothDatabases:
    def test_a_write_makes_a_later_failure_unknown(self):
        for sql in (INSERT, INSERT + " RETURNING x", "WITH v AS (SELECT 1) INSERT INTO t SELECT * FROM v",
                    "CREATE TABLE u (x integer)"):
            self.assertEqual(self.outcome(run(sql), FAULT), UNKNOWN, sql)
        self.assertEqual(self.outcome(run(INSERT), run(INSERT, name="again")), UNKNOWN)
        self.assertEqual(self.outcome(run(INSERT), THROW), "MINE")

    def test_reads_and_failed_statements_mark_nothing(self):
        for sql in ("SELECT * FROM t;", "/* delete */ select 'update;' -- insert",
                    "WITH v AS (SELECT 1) SELECT * FROM v"):
            self.assertEqual(self.outcome(run(sql), FAULT), FAILED, sql)
        self.assertEqual(self.outcome(swallow(run("INSERT INTO t VALUES (1), (1)")), FAULT), FAILED)

    def test_a_transaction_marks_at_its_commit_if_it_wrote(self):
        self.assertEqual(self.outcome(transaction(run(INSERT)), FAULT), UNKNOWN)
        self.assertEqual(self.outcome(transaction(run(INSERT), run("COMMIT", name="early"), FAULT)), UNKNOWN)
        self.assertEqual(self.outcome(transaction(run(INSERT), FAULT)), FAILED)
        self.assertEqual(self.outcome(transaction(run("SELECT 1")), FAULT), FAILED)

    def test_a_timeout_in_a_read_or_before_the_commit_is_a_plain_failure(self):
        endless = run("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n", name="n")
        for step in endless, transaction(run(INSERT), endless):
            self.assertEqual(self.outcome(step, change="timeout: 300"), "ERR_STEP_TIMEOUT")

    def test_a_repository_counts_as_its_statement_does(self):
        for kind, inputs, code in [("Read", "{}", FAILED), ("Create", "{ data: { x: 1 } }", UNKNOWN),
                                   ("Update", "{ data: { x: 2 }, filters: { x: 1 } }", UNKNOWN),
                                   ("Delete", "{ filters: { x: 1 } }", UNKNOWN)]:
            target = f"{{ kind: Repo.{kind}, connection: !ref db, table: t }}"
            self.assertEqual(self.outcome(f"{{ name: row, invoke: {target}, inputs: {inputs} }}", FAULT), code)

    def test_leases_and_claims_are_no_change(self):
        store = "store: { kind: KvSql.Store, connection: !ref db, table: claims }"
        for kind in "Lease.Critical", "Once.Once, claimTtl: 1m":
            guard = f"{{ kind: {kind}, {store}, ttl: 1m, invoke: {sequence(run('SELECT 1'))} }}"
            self.assertEqual(self.outcome(f"{{ name: guard, invoke: {guard}, inputs: {{ key: k }} }}", FAULT), FAILED)

    def test_an_undo_does_not_wait_for_the_transaction_that_waits_for_it(self):
        for connection in "db", "twin":
            delete = run("DELETE FROM t", connection)
            for undo in delete, transaction(delete, connection=connection):
                self.assert_refused_for_the_transaction("UPDATE t SET x = 2", undo)

    def test_an_undo_that_does_not_need_the_transaction_works(self):
        self.assert_undone(None, run("DELETE FROM t"))
        self.assertEqual(self.undo_in_transaction("UPDATE t SET x = 2", run("SELECT * FROM t", "twin")), {})


class Sqlite(BothDatabases, InChange, OnSqlite):
    kind = "SQLite.Connection"

    def test_rows_that_a_failed_statement_keeps_count(self):
        partial = run("INSERT OR FAIL INTO t VALUES (1), (1)")
        self.assertEqual(self.outcome(partial), UNKNOWN)
        self.assertEqual(self.outcome(transaction(swallow(partial)), FAULT), UNKNOWN)


class Postgres(BothDatabases, InChange, OnPostgres):
    kind = "Postgres.Connection"

    def test_writes_that_look_like_queries_count(self):
        self.sql(f"CREATE FUNCTION add(integer) RETURNS void LANGUAGE sql AS '{INSERT}'")
        for step in (run("SELECT add(1)"), run("SELECT add($1)", bindings=[1]), run(f"{INSERT}; SELECT 1"),
                     run(f"WITH v AS ({INSERT} RETURNING x) SELECT * FROM v"), run("SELECT 1 AS x INTO copy"),
                     run("SELECT pg_notify('news', '')"), transaction(run("SELECT add(1)"))):
            self.assertEqual(self.outcome(step, FAULT), UNKNOWN, step)

    def test_a_script_that_fails_counts_only_if_it_had_committed(self):
        self.assertEqual(self.outcome(run(f"{INSERT}; SELECT 1 / 0")), FAILED)
        self.assertEqual(self.outcome(run(f"BEGIN; {INSERT}; COMMIT; SELECT 1 / 0")), UNKNOWN)

    def test_a_write_that_is_cut_short_is_unknown(self):
        self.assertEqual(self.outcome(run("INSERT INTO t SELECT 1 FROM pg_sleep(60)"), change="timeout: 500"), UNKNOWN)

    def test_an_undo_works_beside_the_transaction_if_the_pool_has_room(self):
        held, undo = "INSERT INTO t VALUES (2)", run("DELETE FROM t WHERE x = 1 AND pg_sleep(0.3) IS NOT NULL")
        self.assert_undone(held, undo)
        self.connect("pool: { max: 1 }")
        self.assert_refused_for_the_transaction(held, undo)


if __name__ == "__main__":
    unittest.main()

"""Sql.Transaction."""
import unittest
from concurrent.futures import ThreadPoolExecutor

from ebb_databases import OnPostgres, OnSqlite
from ebb_support import free_port, is_listening, request, wait_for

TRANSACTION = """
kind: Sql.Transaction
metadata: {name: transaction}
connection: !ref db
inputs: {id: !cel inputs.id}
steps:
  kind: Run.Sequence
  steps:
"""

# Each request adds two rows, and reports how many of its own and of other requests it saw in between.
SERVER = TRANSACTION + """
    - {name: first, invoke: !ref command, inputs: {sql: !sql "INSERT INTO marks VALUES (${{ inputs.id }})"}}
    - {name: pause, invoke: {kind: Timer.Delay}, inputs: {duration: 2ms}}
    - name: halves
      invoke: !ref query
      inputs: {sql: "SELECT id FROM marks GROUP BY id HAVING count(*) = 1"}
    - name: giveUp
      if: !cel inputs.id % 3 == 0
      then: [{name: fail, invoke: !ref command, inputs: {sql: nonsense}}]
    - {name: second, invoke: !ref command, inputs: {sql: !sql "INSERT INTO marks VALUES (${{ inputs.id }})"}}
  outputs: {halves: !cel steps.halves.result.rows}
---
kind: Db.Schema
metadata: {name: schema}
connection: !ref db
migrations: {marks: {statement: CREATE TABLE marks (id integer)}}
---
kind: Http.Server
metadata: {name: server}
host: 127.0.0.1
port: PORT
mounts:
  - path: /
    mount:
      kind: Http.Api
      routes:
        - request: {method: POST, path: /}
          handler: !ref transaction
          inputs: {id: !cel request.body.id}
          returns: [{status: 200, content: {application/json: {body: !cel result.halves}}}]
        - request: {method: GET, path: /}
          handler: !ref query
          inputs: {sql: "SELECT id, count(*) AS marks FROM marks GROUP BY id ORDER BY id"}
          returns: [{status: 200, content: {application/json: {body: !cel result.rows}}}]
"""

CALL = "- {name: call, invoke: !ref transaction, inputs: {id: 1}}"


class Isolation:
    def test_concurrent_requests_neither_see_nor_join_each_others_transaction(self):
        port = free_port()
        self.start("run", self.manifest(SERVER.replace("PORT", str(port)), targets=["schema", "server"],
                                        imports=["Http: ebb:http-server"]))
        wait_for(lambda: is_listening(port))

        def call(number):
            reply = request(port, "POST", "/", {"id": number})
            self.assertEqual(reply.status, 200 if number % 3 else 500)
            if reply.status == 200:
                self.assertEqual(reply.json, [{"id": number}])
            self.assertLessEqual({row["marks"] for row in request(port, "GET", "/").json}, {2})

        with ThreadPoolExecutor(16) as pool:
            list(pool.map(call, range(60)))
        self.assertEqual(request(port, "GET", "/").json, [{"id": n, "marks": 2} for n in range(60) if n % 3])


class Transactions(Isolation):
    def test_nothing_runs_after_the_database_has_ended_the_transaction(self):
        self.sql("CREATE TABLE marks (id integer)")
        message = self.failure(TRANSACTION + """
    - {name: first, invoke: !ref command, inputs: {sql: INSERT INTO marks VALUES (1)}}
    - {name: end, invoke: !ref command, inputs: {sql: ROLLBACK}}
    - {name: second, invoke: !ref command, inputs: {sql: INSERT INTO marks VALUES (2)}}
""", CALL)
        self.assertIn("already ended", message)
        self.assertEqual(self.sql("SELECT * FROM marks"), [])

    def test_a_timeout_stops_the_statement_and_frees_the_connection(self):
        self.sql("CREATE TABLE marks (id integer)")
        rows = self.report(TRANSACTION + """
    - {name: first, invoke: !ref command, inputs: {sql: INSERT INTO marks VALUES (1)}}
    - name: endless
      invoke: !ref query
      inputs: {sql: "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n"}
""", """
            - name: attempt
              try: [{name: call, invoke: !ref transaction, inputs: {id: 1}, timeout: 100}]
              catch: [{name: caught, value: true}]
            - {name: it, invoke: !ref query, inputs: {sql: SELECT * FROM marks}}
            """, "steps.it.result.rows")
        self.assertEqual(rows, [])

    def test_parallel_statements_share_their_transaction(self):
        self.sql("CREATE TABLE marks (id integer)")
        self.report(TRANSACTION + """
    - name: all
      invoke:
        kind: Run.Iteration
        collection: [1, 2, 3, 4, 5, 6]
        concurrency: 6
        steps:
          - {name: add, invoke: !ref command, inputs: {sql: !sql "INSERT INTO marks VALUES (${{ item }})"}}
""", CALL)
        self.assertEqual(self.column("SELECT sum(id) FROM marks"), ["21"])


class MemoryTransactions(Isolation, OnSqlite):
    connection = "file: ':memory:'"


class SqliteTransactions(Transactions, OnSqlite):
    pass


class PostgresTransactions(Transactions, OnPostgres):
    def test_a_caught_failure_does_not_pass_for_a_commit(self):
        message = self.failure(TRANSACTION + """
    - name: attempt
      try: [{name: fail, invoke: !ref command, inputs: {sql: nonsense}}]
      catch: [{name: caught, value: true}]
""", CALL)
        self.assertIn("was rolled back", message)

    def test_a_connection_lost_in_commit_leaves_an_action_in_doubt_and_one_lost_earlier_does_not(self):
        self.sql("CREATE FUNCTION hang_up() RETURNS trigger LANGUAGE plpgsql AS "
                 "'BEGIN PERFORM pg_terminate_backend(pg_backend_pid()), pg_sleep(60); RETURN NULL; END'")
        resources = TRANSACTION + """
    - {name: add, invoke: !ref command, inputs: {sql: INSERT INTO marks VALUES (1)}}
---
kind: Effect.Action
metadata: {name: action}
execute: {invoke: !ref transaction, inputs: {id: 1}}
"""
        steps = """
            - name: attempt
              try: [{name: call, invoke: !ref action}]
              catch: [{name: caught, value: !cel error.code}]
            """
        for timing, code in ("DEFERRED", "EFFECT_OUTCOME_AMBIGUOUS"), ("IMMEDIATE", "INTERNAL_ERROR"):
            self.sql("CREATE TABLE marks (id integer); "
                     f"CREATE CONSTRAINT TRIGGER hang_up AFTER INSERT ON marks INITIALLY {timing} "
                     "FOR EACH ROW EXECUTE FUNCTION hang_up()")
            self.assertEqual(
                self.report(resources, steps, "steps.caught.result", imports=["Effect: ebb:effect"]), code)
            self.sql("DROP TABLE marks")


if __name__ == "__main__":
    unittest.main()

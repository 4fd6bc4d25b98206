"""KvStoreSql.Store, through Idempotency.Once."""
import json
import unittest

from ebb_databases import OnPostgres, OnSqlite
from ebb_support import PATIENCE

IMPORTS = ["KvStoreSql: ebb:kv-store-sql", "Idempotency: ebb:idempotency"]
RESOURCES = """
    kind: KvStoreSql.Store
    metadata: {name: store}
    connection: !ref db
    ---
    kind: Idempotency.Once
    metadata: {name: once}
    store: !ref store
    claimTtl: 5m
    ttl: 1h
    invoke:
      kind: Run.Sequence
      steps:
        - {name: mark, invoke: !ref command, inputs: {sql: INSERT INTO marks VALUES (1)}}
      outputs: {ids: [1, 9007199254740993]}
    """
CALL = "- {name: it, invoke: !ref once, inputs: {key: order}}"


class KeyValueStore:
    def setUp(self):
        super().setUp()
        self.sql("CREATE TABLE marks (id integer)")

    def call(self):
        return self.report(RESOURCES, CALL, "steps.it.result", imports=IMPORTS)

    def test_of_processes_that_race_one_runs_the_body(self):
        manifest = self.manifest(RESOURCES, CALL, imports=IMPORTS)
        for running in [self.start("run", manifest) for _ in range(6)]:
            self.assertEqual(running.process.wait(PATIENCE), 0, running.log)
        self.assertEqual(self.column("SELECT id FROM marks"), ["1"])

    def test_a_record_comes_back_exactly_until_it_expires(self):
        self.call()
        self.assertEqual(self.call(),
                         {"executed": False, "state": "replayed", "result": {"ids": [1, 9007199254740993]}})
        self.assertIn(json.dumps({"$bigint": "9007199254740993"}, separators=",:"),
                      self.column("SELECT value FROM telo_kv_store")[0])
        self.sql("UPDATE telo_kv_store SET expires_at = 1")
        self.assertEqual(self.call()["state"], "fresh")

    def test_a_failed_body_frees_its_key(self):
        self.sql("DROP TABLE marks")
        self.failure(RESOURCES, CALL, imports=IMPORTS)
        self.assertEqual(self.sql("SELECT * FROM telo_kv_store"), [])


class SqliteStore(KeyValueStore, OnSqlite):
    pass


class PostgresStore(KeyValueStore, OnPostgres):
    pass


if __name__ == "__main__":
    unittest.main()

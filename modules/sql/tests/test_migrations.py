"""Migrations, under a Schema and under Sql.Migrations."""
import unittest

from ebb_databases import OnPostgres, OnSqlite
from ebb_support import PATIENCE

MIGRATIONS = """
migrations:
  2_fill: {statement: INSERT INTO marks VALUES (2)}
  1_create: {statements: [CREATE TABLE marks (id integer), INSERT INTO marks VALUES (1)]}
"""


class Migrations:
    def resource(self, kind, fields=MIGRATIONS):
        return f"kind: {kind}\nmetadata: {{name: schema}}\nconnection: !ref db\n{fields}"

    def migrate(self, kind, fields=MIGRATIONS):
        self.report(self.resource(kind, fields), targets=["schema"])
        return self.column("SELECT id FROM marks ORDER BY id")

    def test_processes_that_start_at_once_run_each_migration_once(self):
        for kind in "Db.Schema", "Sql.Migrations":
            manifest = self.manifest(self.resource(kind), targets=["schema"])
            for running in [self.start("run", manifest) for _ in range(6)]:
                self.assertEqual(running.process.wait(PATIENCE), 0, running.log)
            self.assertEqual(self.column("SELECT id FROM marks ORDER BY id"), ["1", "2"])
            self.sql("DROP TABLE marks")

    def test_a_failed_migration_leaves_nothing_and_runs_again(self):
        third = MIGRATIONS + "  3_more: {statements: [INSERT INTO marks VALUES (3), %s]}"
        message = self.failure(self.resource("Db.Schema", third % "nonsense"), targets=["schema"])
        self.assertIn("The migration '3_more' failed", message)
        self.assertEqual(self.column("SELECT id FROM marks ORDER BY id"), ["1", "2"])
        self.assertEqual(self.migrate("Db.Schema", third % "SELECT 1"), ["1", "2", "3"])

    def test_a_key_keeps_its_identity_in_either_map_and_may_be_forgotten(self):
        self.migrate("Db.Schema")
        moved = self.resource("Db.Schema", "beforeMigrations: {2_fill: {statement: nonsense}}")
        status = self.report(moved, report="resources.schema.status", targets=["schema"])
        self.assertEqual((status["migrationsApplied"], status["orphanedMigrations"]), ([], ["1_create"]))

    def test_the_tables_that_telo_wrote_are_recognised(self):
        self.sql("CREATE TABLE marks (id integer)")
        self.sql('CREATE TABLE migrations (name varchar(255) PRIMARY KEY, "timestamp" varchar(255) NOT NULL)')
        self.sql("INSERT INTO migrations VALUES ('1_create', '2026-01-01T00:00:00.000Z')")
        self.assertEqual(self.migrate("Sql.Migrations"), ["2"])
        self.sql("CREATE TABLE telo_schema_own_migrations (key text PRIMARY KEY, applied_at text NOT NULL)")
        self.sql("INSERT INTO telo_schema_own_migrations VALUES ('1_create', '2026-01-01T00:00:00.000Z')")
        self.assertEqual(self.migrate("Db.Schema", "ledger: own" + MIGRATIONS), ["2", "2"])

    def test_a_schema_takes_over_from_sql_migrations(self):
        self.migrate("Sql.Migrations")
        self.assertEqual(self.migrate("Db.Schema"), ["1", "2"])

    def test_a_standalone_migration_joins_in_key_order(self):
        standalone = "---\nkind: Sql.Migration\nmetadata: {name: clear}\nversion: 1_z\nsql: DELETE FROM marks"
        self.assertEqual(self.migrate("Sql.Migrations", MIGRATIONS + standalone), ["2"])

    def test_two_schemas_may_not_share_a_ledger(self):
        other = "\n---\nkind: Db.Schema\nmetadata: {name: other}\nconnection: !ref db"
        self.assertIn("share the ledger",
                      self.failure(self.resource("Db.Schema") + other, targets=["schema", "other"]))
        self.report(self.resource("Db.Schema") + other + "\nledger: other", targets=["schema", "other"])


class SqliteMigrations(Migrations, OnSqlite):
    pass


class PostgresMigrations(Migrations, OnPostgres):
    pass


if __name__ == "__main__":
    unittest.main()

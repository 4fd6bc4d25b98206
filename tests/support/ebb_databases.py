"""Runs one set of tests on both databases. In a manifest the database is `db`, and its module `Db`."""
import json
import sqlite3
import textwrap
from contextlib import closing

import ebb_postgres
from ebb_support import EbbTest

HEAD = """\
kind: Telo.Application
metadata: {{name: Test, version: 1.0.0}}
imports:
  Sql: ebb:sql
  Db: ebb:{module}
  Run: ebb:run
  Console: ebb:console
  Timer: ebb:timer
{imports}targets: [{targets}]
---
kind: Db.Connection
metadata: {{name: db}}
{connection}
---
kind: Sql.Command
metadata: {{name: command}}
connection: !ref db
---
kind: Sql.Query
metadata: {{name: query}}
connection: !ref db
---
"""

MAIN = """
---
kind: Run.Sequence
metadata: {{name: main}}
steps:
{steps}
  - name: print
    invoke: {{kind: Console.WriteLine}}
    inputs: {{output: !cel "json({report})"}}
"""


class DatabaseTest(EbbTest):
    def manifest(self, resources="", steps="", report="0", targets=(), imports=()):
        """An application that runs `targets`, then `steps`, and prints the expression `report`."""
        head = HEAD.format(module=self.module, connection=self.connection,
                           imports="".join(f"  {line}\n" for line in imports),
                           targets=", ".join(f"!ref {name}" for name in (*targets, "main")))
        main = MAIN.format(steps=textwrap.indent(textwrap.dedent(steps), "  "), report=report)
        return self.write("telo.yaml", head + textwrap.dedent(resources) + main)

    def report(self, *arguments, **named):
        result = self.ebb("run", self.manifest(*arguments, **named))
        self.assertEqual(result.returncode, 0, result.stderr)
        return json.loads(result.stdout)

    def failure(self, *arguments, **named):
        result = self.ebb("run", self.manifest(*arguments, **named))
        self.assertEqual(result.returncode, 1, result.stdout + result.stderr)
        return result.stderr

    def column(self, query):
        return [row[0] for row in self.sql(query)]


class OnSqlite(DatabaseTest):
    module, connection = "sqlite", "file: data.db"

    def sql(self, statement):
        """Runs a statement from outside, and returns its rows as lists of strings."""
        with closing(sqlite3.connect(self.folder / "data.db", isolation_level=None)) as database:
            rows = database.execute(statement).fetchall()
        return [["" if cell is None else str(cell) for cell in row] for row in rows]

    def columns_of(self, table):
        return self.column(f"SELECT name FROM pragma_table_info('{table}')")


class OnPostgres(DatabaseTest):
    module = "postgres"

    def setUp(self):
        super().setUp()
        database = ebb_postgres.fresh_database()
        self.url = database.__enter__()
        self.addCleanup(database.__exit__, None, None, None)
        self.connection = f"connectionString: {self.url}"

    def sql(self, statement):
        return ebb_postgres.psql(self.url, statement)

    def columns_of(self, table):
        return self.column(f"SELECT attname FROM pg_attribute WHERE attrelid = to_regclass('{table}') "
                           "AND attnum > 0 AND NOT attisdropped ORDER BY attnum")

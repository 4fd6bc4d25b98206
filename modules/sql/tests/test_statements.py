"""Sql.Query, Sql.Command and Sql.Selection."""
import textwrap
import unittest

from ebb_databases import OnPostgres, OnSqlite
from ebb_support import wait_for


class Statements:
    def setUp(self):
        super().setUp()
        self.sql("CREATE TABLE pets (id bigint PRIMARY KEY, name text, age integer)")
        self.sql("INSERT INTO pets VALUES (1, 'ada', 3), (2, 'bo', 5), (3, '$1', 5), (4, NULL, 4)")

    def select(self, fields, inputs="{}"):
        resource = "kind: Sql.Selection\nmetadata: {name: pick}\nconnection: !ref db\nfrom: pets\n"
        return self.report(resource + textwrap.dedent(fields),
                           f"- {{name: it, invoke: !ref pick, inputs: {inputs}}}", "steps.it.result.rows")

    def test_values_in_a_template_stay_values(self):
        result = self.report(steps="""
            - name: hostile
              value: "'); DROP TABLE pets; --"
            - name: add
              invoke: !ref command
              inputs:
                sql: !sql "INSERT INTO pets VALUES (${{ 9007199254740993 }}, ${{ steps.hostile.result }}, 1)"
            - name: it
              invoke: !ref query
              inputs: {sql: !sql "SELECT id, name FROM pets WHERE age = ${{ 1 }}"}
            """, report="{'added': steps.add.result, 'read': steps.it.result}")
        self.assertEqual(result, {
            "added": {"rows": [], "rowCount": 1},
            "read": {"rows": [{"id": 9007199254740993, "name": "'); DROP TABLE pets; --"}], "rowCount": 1}})

    def test_a_declared_statement_serves_calls_that_bring_none(self):
        rows = self.report("""
            kind: Sql.Query
            metadata: {name: byId}
            connection: !ref db
            inputs: {sql: !sql "SELECT name FROM pets WHERE id = ${{ inputs.id }}"}
            """, "- {name: it, invoke: !ref byId, inputs: {id: 2}}", "steps.it.result.rows")
        self.assertEqual(rows, [{"name": "bo"}])

    def test_a_failure_is_an_internal_error_with_the_drivers_code(self):
        error = self.report(steps="""
            - name: attempt
              try: [{name: add, invoke: !ref command, inputs: {sql: "INSERT INTO pets (id) VALUES (1)"}}]
              catch: [{name: caught, value: !cel error}]
            """, report="steps.caught.result")
        self.assertEqual((error["code"], error["data"]), ("INTERNAL_ERROR", self.duplicate_key))

    def test_a_statement_cannot_open_a_transaction(self):
        self.assertIn("Use Sql.Transaction",
                      self.failure(steps="- {name: it, invoke: !ref command, inputs: {sql: BEGIN}}"))

    def test_a_selection_combines_its_clauses(self):
        rows = self.select("""
            columns: [{column: id, as: 'the "id"'}]
            where:
              - {when: !cel inputs.young, column: age, op: lt, value: 4}
              - not: {or: [{when: false, sql: nonsense}]}
              - not: {column: id, op: in, value: []}
              - or:
                  - {column: id, op: eq, ref: age}
                  - {sql: "name = '$1' AND age = $2 AND id < $2 AND id > $1", bindings: [0, !cel inputs.age]}
                  - and: [{column: name, op: like, value: a%}, {column: id, op: in, value: [1, 2]}]
            orderBy: [{column: id, direction: desc}]
            """, "{young: false, age: 5}")
        self.assertEqual([row['the "id"'] for row in rows], [4, 3, 1])

    def test_a_selection_groups_and_pages(self):
        rows = self.select("""
            columns: [age, {expr: count(*), as: pets}]
            groupBy: [age]
            having: [{sql: !sql "min(id) > ${{ inputs.above }}"}]
            orderBy: [{column: age}]
            offset: !cel inputs.skip
            """, "{above: 1, skip: 1}")
        self.assertEqual(rows, [{"age": 5, "pets": 2}])


class SqliteStatements(Statements, OnSqlite):
    duplicate_key = {"code": "SQLITE_CONSTRAINT_PRIMARYKEY"}

    def test_the_file_is_durable_and_enforces_foreign_keys(self):
        rows = self.report(steps="""
            - name: it
              invoke: !ref query
              inputs: {sql: "SELECT * FROM pragma_journal_mode, pragma_synchronous, pragma_foreign_keys"}
            """, report="steps.it.result.rows")
        self.assertEqual(rows, [{"journal_mode": "wal", "synchronous": 2, "foreign_keys": 1}])

    def test_another_kind_of_file_is_named_and_left_alone(self):
        notes = self.write("notes.txt", "not a database\n" * 50)
        self.connection = "file: notes.txt"
        self.assertIn("file is not a database (SQLite database 'notes.txt')", self.failure())
        self.assertEqual(notes.read_text(), "not a database\n" * 50)


class PostgresStatements(Statements, OnPostgres):
    duplicate_key = {"code": "ERR_POSTGRES", "sqlstate": "23505", "constraint": "pets_pkey"}

    def test_distinct_on_and_ilike(self):
        rows = self.select("""
            distinctOn: [age]
            columns: [id]
            where: [{not: {column: name, op: ilike, value: A%}}]
            orderBy: [{column: age}, {column: id, direction: desc}]
            """)
        self.assertEqual(rows, [{"id": 3}])

    def test_a_wrong_password_is_named_and_hidden(self):
        self.connection = "connectionString: postgres://ebb:hunter2@" + self.url.split("@")[1]
        message = self.failure()
        self.assertIn("password authentication failed", message)
        self.assertNotIn("hunter2", message)

    def test_the_older_module_name_works_and_the_pool_is_refilled(self):
        self.module = "sql-postgres"
        self.connection += "\npool: {min: 3, healthCheckMs: 20}"
        sessions = "FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'ebb'"
        self.start("run", self.manifest(
            steps="- {name: wait, invoke: {kind: Timer.Delay}, inputs: {duration: 5m}}"))
        wait_for(lambda: len(self.column(f"SELECT pid {sessions}")) == 3)
        ended = set(self.column(f"SELECT pid, pg_terminate_backend(pid) {sessions}"))
        wait_for(lambda: len(set(self.column(f"SELECT pid {sessions}")) - ended) == 3)


if __name__ == "__main__":
    unittest.main()

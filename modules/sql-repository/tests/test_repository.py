"""The four kinds of sql-repository, on both databases."""
import json
import unittest

from ebb_databases import OnPostgres, OnSqlite

IMPORTS = ["Repo: oci://ghcr.io/telorun/sql-repository@0.10.3"]
DECLARED = """
    kind: Db.Table
    metadata: {name: people}
    table: Odd People
    columns: COLUMNS
    ---
    kind: Db.Schema
    metadata: {name: schema}
    connection: !ref db
    tables: [!ref people]
    """


def step(name, kind, table="people", **inputs):
    resource = f"{{kind: Repo.{kind}, connection: !ref db, table: {table}}}"
    return f"- {{name: {name}, invoke: {resource}, inputs: {json.dumps(inputs)}}}\n"


class Repository:
    def setUp(self):
        super().setUp()
        self.sql('CREATE TABLE people (name text, "order" integer)')
        self.sql("INSERT INTO people VALUES ('Ann', 1), ('Bob', 1), ('Cy', NULL)")

    def names(self):
        return self.column("SELECT name FROM people ORDER BY name")

    def test_a_named_table_is_written_and_read(self):
        awkward = "'); DROP TABLE people; -- ? $1"
        steps = (step("add", "Create", data={"name": awkward, "order": 2})
                 + step("change", "Update", data={"order": 3}, filters={"order": 1})
                 + step("remove", "Delete", filters={"order": 3, "NAME": "Bob"})
                 + step("one", "Read", filters={'"order"': 2}) + step("all", "Read", "!cel '\"People\"'"))
        report = "[steps.add.result, steps.change.result.rowCount, steps.remove.result.rowCount, " \
                 "steps.one.result.rows, steps.all.result.rowCount]"
        self.assertEqual(self.report(steps=steps, report=report, imports=IMPORTS),
                         [{"rows": [], "rowCount": 1}, 2, 1, [{"name": awkward, "order": 2}], 3])

    def test_a_table_may_be_qualified_and_quoted(self):
        steps = step("all", "Read", f"'{self.namespace}.\"people\"'")
        self.assertEqual(self.report(steps=steps, report="steps.all.result.rowCount", imports=IMPORTS), 3)

    def test_no_name_becomes_sql(self):
        for name in ("1 = 1 OR name", 'name" IS NOT NULL OR "name', '"name" OR "name"', ""):
            said = self.failure(steps=step("remove", "Delete", filters={name: "x"}), imports=IMPORTS)
            self.assertIn("is not the name of a column", said)
        for table in ("'people; SELECT 1'", "people.", "''"):
            self.assertIn("is not the name of a table", self.failure(steps=step("all", "Read", table), imports=IMPORTS))
        self.assertIn("typo", self.failure(steps=step("remove", "Delete", filters={"typo": "typo"}), imports=IMPORTS))
        self.assertEqual(self.names(), ["Ann", "Bob", "Cy"])

    def test_a_write_needs_a_filter_and_null_matches_nothing(self):
        for kind, more in [("Delete", {}), ("Update", {"data": {"name": "x"}})]:
            steps = step("write", kind, filters="COMPUTED", **more).replace('"COMPUTED"', "!cel '{}'")
            self.assertIn("ERR_INPUT_INVALID", self.failure(steps=steps, imports=IMPORTS))
        self.report(steps=step("remove", "Delete", filters={"order": None}), imports=IMPORTS)
        self.assertEqual(self.names(), ["Ann", "Bob", "Cy"])

    def test_a_write_joins_the_open_transaction(self):
        body = step("add", "Create", data={"name": "Di"})[2:].strip() + ", {name: stop, throw: {code: STOP}}"
        transaction = f"{{kind: Sql.Transaction, connection: !ref db, steps: {{kind: Run.Sequence, steps: [{body}]}}}}"
        self.assertIn("STOP", self.failure(steps=f"- {{name: all, invoke: {transaction}}}", imports=IMPORTS))
        self.assertEqual(self.names(), ["Ann", "Bob", "Cy"])

    def declared(self, columns, steps, report="0"):
        return self.manifest(DECLARED.replace("COLUMNS", columns), steps, report, ["schema"], IMPORTS)

    def test_a_declared_table_types_the_call(self):
        for inputs in ({"nmae": "Ann"}, {"name": 1}):
            manifest = self.declared("{name: {type: text}}", step("all", "Read", "!ref people", filters=inputs))
            self.assertIn("CONTRACT_INPUTS_MISMATCH", self.ebb("check", manifest, "--json").stdout)

    def test_a_declared_table_gives_only_its_declared_columns(self):
        self.sql('CREATE TABLE "Odd People" ("firstName" text, gone text)')
        steps = step("add", "Create", "!ref people", data={"firstName": "Ann"}) + step("all", "Read", "!ref people")
        done = self.ebb("run", self.declared("{firstName: {type: text}}", steps, "steps.all.result.rows"))
        self.assertEqual(done.stdout, '[{"firstName":"Ann"}]\n', done.stderr)


class OnSqliteRepository(Repository, OnSqlite):
    namespace = "main"


class OnPostgresRepository(Repository, OnPostgres):
    namespace = "public"

    def test_types_that_json_lacks_pass_the_contract(self):
        columns = "{at: {type: timestamptz}, price: {type: numeric}, paid: {type: boolean}, notes: {type: jsonb}}"
        row = {"at": "2026-01-02T03:04:05Z", "price": 1.5, "paid": True, "notes": {"a": [1]}}
        steps = step("add", "Create", "!ref people", data=row) + step("all", "Read", "!ref people")
        done = self.ebb("run", self.declared(columns, steps, "steps.all.result.rows"))
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertEqual(json.loads(done.stdout), [{**row, "price": "1.5"}])


if __name__ == "__main__":
    unittest.main()

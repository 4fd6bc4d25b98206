"""Declared tables over a series of releases."""
import unittest

from ebb_databases import OnPostgres, OnSqlite

ID = "id: {type: integer, primaryKey: true, identity: always}"
NOTE = "note: {type: text}"
AT_ONCE = "reclaim: {afterVersions: 1, afterDuration: 0ms}"


def pets(*columns, more=""):
    return f"table: pets\ncolumns: {{{', '.join((ID, *columns))}}}\n{more}"


def toys(action="cascade"):
    return ("table: toys\ncolumns: {owner: {type: integer}}\nforeignKeys: {toysOwner: {columns: [owner], "
            f"references: {{table: !ref pets, columns: [id]}}, onDelete: {action}}}}}")


class Tables:
    def resources(self, version, fields, tables):
        names = [table.split()[1] for table in tables]
        references = ", ".join(f"!ref {name}" for name in names)
        documents = [f"kind: Db.Table\nmetadata: {{name: {name}}}\n{table}"
                     for name, table in zip(names, tables)]
        documents.append("kind: Db.Schema\nmetadata: {name: schema}\nconnection: !ref db\n"
                         f"version: v{version}\ntables: [{references}]\n{fields}")
        return "\n---\n".join(documents)

    def release(self, version, *tables, fields=""):
        """Starts a release, and returns its Schema's status."""
        return self.report(self.resources(version, fields, tables), report="resources.schema.status",
                           targets=["schema"])

    def refusal(self, *tables):
        return self.failure(self.resources(99, "", tables), targets=["schema"])

    def test_a_second_start_changes_nothing(self):
        tree = "foreignKeys: {up: {columns: [mother], references: {table: !ref pets, columns: [id]}}}\n"
        tables = toys(), pets("name: {type: text, nullable: false, unique: true, default: \"it's\"}",
                              "mother: {type: integer, defaultExpression: \"nullif(1, 1)\"}",
                              more=tree + "indexes: {both: {columns: [name, id], where: id > 0}}")
        first = self.release(1, *tables)
        self.sql("INSERT INTO pets DEFAULT VALUES")
        self.assertEqual(self.release(1, *tables), first)
        self.assertEqual(self.sql("SELECT * FROM pets"), [["1", "it's", ""]])

    def test_a_removed_column_stays_until_enough_new_versions_have_started(self):
        policy = "reclaim: {afterVersions: 2, afterDuration: 0ms}"
        self.release(1, pets(NOTE), fields=policy)
        self.assertEqual(self.release(2, pets(), fields=policy)["tombstoned"], ["column pets.note"])
        # A restart counts for nothing, and going back to a version from before resets the count.
        for version, remaining in (3, 1), (3, 1), (2, 2), (4, 1):
            pending = self.release(version, pets(), fields=policy)["pendingReclamation"]
            self.assertEqual([entry["versionsRemaining"] for entry in pending], [remaining], version)
        self.assertIn("note", self.columns_of("pets"))
        self.assertEqual(self.release(5, pets(), fields=policy)["reclaimed"], ["column pets.note"])
        self.assertEqual(self.columns_of("pets"), ["id"])

    def test_nothing_is_dropped_too_soon_without_a_policy_or_once_declared_again(self):
        self.release(1, pets(NOTE))
        self.release(2, pets())
        self.assertEqual(self.release(3, pets())["pendingReclamation"], [{
            "object": "column pets.note", "missingSinceVersion": "v2",
            "versionsRemaining": None, "msRemaining": None, "eligible": False}])
        status = self.release(4, pets(), fields="reclaim: {afterVersions: 1, afterDuration: 1d}")
        self.assertGreater(status["pendingReclamation"][0]["msRemaining"], 80_000_000)
        self.assertEqual(self.release(5, pets(NOTE), fields=AT_ONCE)["revived"], ["column pets.note"])
        self.assertIn("note", self.columns_of("pets"))

    def test_only_what_was_declared_is_dropped_and_never_while_it_is_referenced(self):
        self.release(1, pets(NOTE))
        self.sql("INSERT INTO pets DEFAULT VALUES")
        self.sql("CREATE TABLE legacy (pet integer REFERENCES pets (id) ON DELETE CASCADE)")
        self.sql("INSERT INTO legacy VALUES (1)")
        self.assertEqual(self.release(2)["tombstoned"], ["table pets"])
        self.assertIn("'legacy'", self.release(3, fields=AT_ONCE)["pendingReclamation"][0]["unreclaimable"])
        self.assertEqual(self.sql("SELECT * FROM legacy"), [["1"]])
        self.sql("DROP TABLE legacy")
        self.assertEqual(self.release(3, fields=AT_ONCE)["reclaimed"], ["table pets"])

    def test_a_rename_copies_once_and_retires_the_old_column(self):
        renamed = pets("remark: {type: text, renamedFrom: note}")
        self.release(1, pets(NOTE))
        self.sql("INSERT INTO pets (note) VALUES ('old')")
        self.assertIn("cannot be copied", self.refusal(pets("remark: {type: integer, renamedFrom: note}")))
        self.assertEqual(self.release(2, renamed)["tombstoned"], ["column pets.note"])
        self.sql("UPDATE pets SET note = 'stale'")
        self.release(3, renamed, fields=AT_ONCE)
        self.assertEqual(self.sql("SELECT * FROM pets"), [["1", "old"]])
        self.assertEqual(self.release(3, renamed)["inertRenames"], ["column pets.remark (renamedFrom note)"])

    def test_a_refusal_applies_nothing(self):
        self.release(1, pets(NOTE))
        self.sql("INSERT INTO pets DEFAULT VALUES")
        for change in ("note: {type: integer}", "note: {type: text, nullable: false}",
                       "notes: {type: text, nullable: false}"):
            self.assertIn("column pets.note", self.refusal(pets("added: {type: text}", change)))
        self.assertEqual(self.columns_of("pets"), ["id", "note"])

    def test_a_changed_index_is_built_again(self):
        index = "indexes: {byNote: {columns: [note], %s}}"
        self.release(1, pets(NOTE, more=index % "unique: false"))
        self.release(2, pets(NOTE, more=index % "unique: true, where: id > 2"))
        self.sql("INSERT INTO pets (note) VALUES ('same'), ('same')")
        self.assertRegex(self.refusal(pets(NOTE, more=index % "unique: true")), "(?i)unique")


class SqliteTables(Tables, OnSqlite):
    def test_what_sqlite_cannot_alter_is_refused_until_the_table_is_rebuilt(self):
        self.release(1, pets("note: {type: text, default: a}"), toys())
        changed = pets("note: {type: text, default: b}")
        self.assertIn("the default", self.refusal(changed))
        self.assertIn("foreignKey toys.toysOwner",
                      self.refusal(pets("note: {type: text, default: a}"), toys("restrict")))
        self.release(2, changed, fields="""beforeMigrations: {rebuild: {statements: [DROP TABLE pets,
            "CREATE TABLE pets (id INTEGER PRIMARY KEY AUTOINCREMENT, note TEXT DEFAULT 'b')"]}}""")

    def test_a_removed_foreign_key_is_reported_until_its_table_is_rebuilt(self):
        plain = "table: toys\ncolumns: {owner: {type: integer}}"
        self.release(1, pets("z: {type: text}", "a: {type: text}"), toys())
        self.assertEqual(self.release(2, pets(), plain)["tombstoned"],
                         ["column pets.z", "column pets.a", "foreignKey toys.toysOwner"])
        pending = self.release(3, pets(), plain, fields=AT_ONCE)["pendingReclamation"]
        self.assertEqual(["DROP CONSTRAINT" in entry["unreclaimable"] for entry in pending], [True])
        self.sql("DROP TABLE toys")
        self.assertEqual(self.release(3, pets(), plain, fields=AT_ONCE)["pendingReclamation"], [])


class PostgresTables(Tables, OnPostgres):
    def test_every_type_is_recognised_on_the_next_start_in_its_own_namespace(self):
        self.sql("CREATE EXTENSION citext")
        types = ("text varchar char citext uuid json jsonb boolean smallint integer bigint numeric real "
                 "doublePrecision date time timestamp timestamptz interval bytea inet cidr macaddr tsvector")
        columns = [f"a_{name}: {{type: {name}}}" for name in types.split()] + [
            "price: {type: numeric, precision: 10, scale: 2}", "code: {type: char, length: 3}",
            "tags: {type: varchar, length: 9, array: true, default: [a, 'b,c']}"]
        table = pets(*columns, more="indexes: {byTags: {columns: [tags], method: gin}}")
        for _ in range(2):
            self.release(1, table, fields="schema: my app")
        self.assertEqual(self.column('INSERT INTO "my app".pets DEFAULT VALUES RETURNING tags'),
                         ['{a,"b,c"}'])

    def test_safe_changes_are_made_in_place(self):
        before = pets("note: {type: varchar, length: 4, default: a}", "age: {type: integer, unique: true}")
        self.release(1, before, toys())
        self.assertIn("narrowing", self.refusal(pets("note: {type: varchar, length: 3}")))
        self.release(2, pets("note: {type: text, default: longer, nullable: false}", "age: {type: bigint}"),
                     toys("set null"))
        self.sql("INSERT INTO pets (age) VALUES (5000000000), (5000000000); INSERT INTO toys VALUES (1)")
        self.assertEqual(self.column("DELETE FROM pets RETURNING note"), ["longer", "longer"])
        self.assertEqual(self.column("SELECT count(*) FROM toys"), ["1"])


if __name__ == "__main__":
    unittest.main()

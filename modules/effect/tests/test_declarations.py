"""What `ebb check` and start-up say about actions, boundaries and the ledger's settings."""
import json
import unittest

from ebb_support import EbbTest

HEAD = """kind: Telo.Application
metadata: {name: App}
imports: {Effect: 'ebb:effect', Run: 'ebb:run', Sql: 'ebb:sql', SQLite: 'ebb:sqlite'%s}
targets: [%s]
"""
NOTHING = "{invoke: {kind: Run.Value, value: 1}}"
DATABASE = "{kind: SQLite.Connection, metadata: {name: db}, file: ':memory:'}"
TRANSACTION = """{kind: Sql.Transaction, metadata: {name: tx}, connection: !ref db ,
                  steps: {kind: Run.Value, value: 1}}"""


def resource(kind, name, fields):
    return f"{{kind: {kind}, metadata: {{name: {name}}}, {fields}}}"


def action(name, fields="", execute=NOTHING):
    return resource("Effect.Action", name, f"execute: {execute}, {fields}")


def calling(kind, name, target, fields=""):
    return resource(kind, name, f"steps: [{{name: call, invoke: !ref {target} }}], {fields}")


class Declarations(EbbTest):
    def application(self, *documents, imports="", target=None):
        head = HEAD % (imports, f"{{invoke: !ref {target} }}" if target else "")
        return self.write("telo.yaml", "\n---\n".join([head, *documents]))

    def errors(self, *documents, **options):
        report = json.loads(self.ebb("check", self.application(*documents, **options), "--json").stdout)
        return [entry["code"] for entry in report["diagnostics"] if entry["severity"] == "error"]

    def test_an_irreversible_action_under_a_required_boundary_is_shown_with_its_path(self):
        path = self.application(action("mail"), calling("Run.Sequence", "notify", "mail"),
                                calling("Effect.Boundary", "signup", "notify"))
        done = self.ebb("check", path)
        self.assertEqual(done.returncode, 1)
        self.assertRegex(done.stdout + done.stderr,
                         r"(?s)EFFECT_RECOVERY_REQUIRED.*'signup' calls.*'notify' calls.*best-effort")

    def test_only_the_nearest_boundary_counts(self):
        outer = calling("Effect.Boundary", "outer", "inner")
        for kind, fields in [("Effect.Boundary", "recovery: best-effort"), ("Effect.Scope", "")]:
            self.assertEqual(self.errors(action("mail"), calling(kind, "inner", "mail", fields), outer), [])
        self.assertEqual(self.errors(action("mail"), calling("Effect.Boundary", "inner", "mail"),
                                     calling("Effect.Scope", "outer", "inner")), ["EFFECT_RECOVERY_REQUIRED"])

    def test_an_executor_is_inside_the_boundary_and_an_undo_is_not(self):
        boundary, mail = calling("Effect.Boundary", "order", "pay"), "{invoke: !ref mail }"
        self.assertEqual(self.errors(action("mail"), action("pay", f"recover: {mail}"), boundary), [])
        self.assertEqual(self.errors(action("mail"), action("pay", f"recover: {NOTHING}", mail), boundary),
                         ["EFFECT_RECOVERY_REQUIRED"])

    def test_an_id_and_version_belong_to_one_action(self):
        self.assertEqual(self.errors(action("a"), action("b", "id: App.a")), ["EFFECT_DUPLICATE_ID"])
        self.assertEqual(self.errors(action("a"), action("b", "id: App.a, version: 2")), [])

    def test_a_library_imported_twice_duplicates_its_actions(self):
        self.write("lib/telo.yaml", "kind: Telo.Library\nmetadata: {name: Lib}\nexports: {resources: [a]}\n"
                   "imports: {Effect: 'ebb:effect', Run: 'ebb:run'}\n---\n" + action("a"))
        callers = calling("Run.Sequence", "one", "One.a"), calling("Run.Sequence", "two", "Two.a")
        self.assertEqual(self.errors(*callers, imports=", One: ./lib, Two: ./lib"), ["EFFECT_DUPLICATE_ID"])

    def test_a_computed_id_is_refused_at_start_up(self):
        done = self.ebb("run", self.application(action("a", "id: !cel \"'x' + 'y'\""), action("b", "id: xy")))
        self.assertEqual(done.returncode, 1)
        self.assertIn("'xy' is defined twice", done.stderr)

    def test_a_transaction_goes_inside_an_action_and_not_around_it(self):
        around = resource("Sql.Transaction", "tx", "connection: !ref db , steps: !ref a ")
        self.assertEqual(self.errors(DATABASE, action("a"), around), ["ZONE_ATTRIBUTE_VIOLATED"])
        self.assertEqual(self.errors(DATABASE, action("a", execute="{invoke: !ref tx }"), TRANSACTION), [])

    def test_an_undo_cannot_require_an_outer_zone(self):
        write = resource("Sql.Command", "write", "connection: !ref db , transaction: !ref tx ")
        undo = "recover: {invoke: !ref write , inputs: {sql: SELECT 1}}"
        self.assertEqual(self.errors(DATABASE, TRANSACTION, write, action("a", undo)),
                         ["ZONE_REQUIREMENT_UNSATISFIED"])

    def test_a_change_sees_only_the_names_of_its_phase(self):
        change = "{invoke: {kind: Run.Value, value: 1}, inputs: {seen: !cel '%s'}}"
        undo = change % "[output, captured, effect.conflict]"
        self.assertEqual(self.errors(action("a", f"recover: {undo}")), [])
        reads = [f"capture: {change % 'inputs'}", "resource: {type: file, id: !cel 'string(captured)'}"]
        self.assertEqual(self.errors(action("a", ", ".join(reads), execute=change % "captured")), [])
        self.assertEqual(len(self.errors(action("a", f"capture: {change % 'captured'}"))), 1)
        for expression in "output", "effect.key":
            self.assertEqual(len(self.errors(action("a", execute=change % expression))), 1, expression)

    def test_a_field_that_would_have_no_effect_is_refused(self):
        for fields in "idempotentFor: 1h", "idempotent: true", "when: true":
            execute = f"{{invoke: {{kind: Run.Value, value: 1}}, {fields}}}"
            self.assertEqual(len(self.errors(action("a", execute=execute))), 1, fields)

    def test_a_secret_in_an_actions_inputs_draws_a_warning(self):
        def warned_of(inputs, execute=NOTHING, callee="a"):
            caller = resource("Run.Sequence", "main", f"steps: [{{name: call, invoke: !ref {callee} , "
                                                      f"inputs: {inputs}}}]")
            head = HEAD % ("", "") + "secrets: {key: {env: KEY, type: string}}"
            documents = head, action("a", execute=execute), resource("Run.Value", "plain", "value: 1"), caller
            done = self.ebb("check", self.write("telo.yaml", "\n---\n".join(documents)), "--json")
            self.assertEqual(done.returncode, 0, done.stdout)
            return [entry["message"] for entry in json.loads(done.stdout)["diagnostics"]
                    if entry["code"] == "EFFECT_SECRET_STORED"]

        for inputs in "{key: !cel secrets.key }", "{headers: [{auth: 'Bearer ${{ secrets.key }}'}]}":
            [message] = warned_of(inputs)
            self.assertRegex(message, "secrets.key.*Action 'a'")
        self.assertEqual(warned_of("{key: !cel secrets.key }", callee="plain"), [])
        reading = "{invoke: !ref plain , inputs: {key: !cel secrets.key }}"
        self.assertEqual(warned_of("{order: 1}", execute=reading), [])
        self.assertEqual(len(warned_of("{}", execute="{invoke: !ref plain , output: !cel secrets.key }")), 1)

    def test_a_wrong_setting_is_named(self):
        path = self.application(action("a"), target="a")
        for name, value in [("EBB_LEASE", "soon"), ("EBB_RETENTION", "30"), ("EBB_CAPACITY", "-1")]:
            done = self.ebb("run", path, env={name: value})
            self.assertEqual(done.returncode, 1)
            self.assertIn(name, done.stderr)
        self.assertFalse((self.folder / ".ebb").exists())

    def test_the_ledger_is_beside_the_manifest_unless_named(self):
        path = self.application(action("a"), target="a")
        named = self.ebb("run", path, "--ledger", "named.db", env={"EBB_LEDGER": "unused.db"})
        self.assertEqual(named.returncode, 0, named.stderr)
        self.assertEqual([file.name for file in self.folder.glob("**/*.db")], ["named.db"])
        self.assertEqual(self.ebb("run", path).returncode, 0)
        listed = json.loads(self.ebb("effects", "list", "--json", "--ledger", ".ebb/ledger.db").stdout)
        self.assertEqual([(scope["namespace"], scope["name"]) for scope in listed], [("App", "App.a")])


if __name__ == "__main__":
    unittest.main()

"""Zone annotations on templates and along `extends`: what `ebb check` finds, and what `ebb run` does."""
import unittest

from test_check import APPLICATION, UNSATISFIED, WRITE, ZoneCheck, definition, main_tx, resource

from ebb_support import EbbTest

CALL = "x-telo-ref: { kind: Telo.Executable, use: call }"
NEED = definition("Need", "{ x-telo-requires-zone: Self.Guard }") + resource("Self.Need", "need")


def kind(name, *fields):
    return resource("Telo.Definition", name, *fields)


def template(name, properties, inner):
    return kind(name, "capability: Telo.Invocable", f"schema: {{ properties: {{ {properties} }} }}",
                f"resources: [{{ metadata: {{ name: inner }}, {inner} }}]", "invoke: inner")


def guard(zone="true"):
    return template("Guard", f"body: {{ {CALL}, x-telo-provides-zone: {zone} }}, after: {{ {CALL} }}",
                    "kind: Run.Sequence, steps: [{ name: a, invoke: !cel self.body }, "
                    "{ name: b, invoke: !cel self.after }]")


class Templates(ZoneCheck):
    def test_a_templates_zone_holds_its_slot_alone(self):
        rest = guard() + NEED + resource("Probe.Part", "part")
        self.check(rest + resource("Self.Guard", "main", "body: !ref need", "after: !ref part"))
        self.check(rest + resource("Self.Guard", "main", "body: !ref part", "after: !ref need"), UNSATISFIED)

    def test_a_template_of_a_library_has_its_zone_inside_another_template(self):
        self.write("guards.yaml", "kind: Telo.Library\nmetadata: { name: Guards, version: 1.0.0 }\n"
                   "imports: { Run: ebb:run }\n" + guard("{ noSuspend: it holds a claim }"))
        text = self.check(definition("Park", "{ x-telo-violates-zone: { noSuspend: it waits } }")
                          + template("Outer", f"work: {{ {CALL} }}", "kind: Lib.Guard, body: !cel self.work")
                          + resource("Self.Outer", "main", "work: { kind: Self.Park }"),
                          "ZONE_ATTRIBUTE_VIOLATED", imports="  Lib: ./guards.yaml\n")
        self.assertIn("it holds a claim", text)

    def test_a_requirement_below_the_top_level_of_a_template_counts(self):
        strict = template("Strict", "options: { properties: { safe: { x-telo-requires-zone: Probe.Tx } } }",
                          "kind: Probe.Part")
        self.check(strict + resource("Self.Strict", "main", "options: {}"))
        self.check(strict + resource("Self.Strict", "main", "options: { safe: true }"), UNSATISFIED)


class Inheritance(ZoneCheck):
    def test_an_heir_cannot_hide_a_requirement(self):
        for base in ["", "base: {}"]:
            heirs = (kind("Child", "extends: Probe.Append", "schema: { x-telo-requires-zone: Probe.Tx }", base)
                     + kind("Last", "extends: Self.Child") + resource("Self.Last", "last")
                     + resource("Probe.Db", "db"))
            steps = "steps: [{ name: s, invoke: !ref last }]"
            self.assertIn("Probe.Flow zone", self.check(heirs + main_tx("last"), UNSATISFIED))
            self.assertIn("Probe.Tx zone", self.check(heirs + resource("Probe.Flow", "main", steps), UNSATISFIED))
            self.check(heirs + main_tx("flow") + resource("Probe.Flow", "flow", steps))

    def test_a_kind_with_its_own_controller_says_for_itself_what_it_requires(self):
        self.check(kind("Own", "extends: Probe.Append", "controllers: [pkg:generic/ebb/none]",
                        "schema: { x-telo-requires-zone: Probe.Tx }")
                   + resource("Self.Own", "own") + resource("Probe.Db", "db") + main_tx("own"))

    def test_an_heir_keeps_the_key_and_the_attributes_of_its_parents_zone(self):
        child = kind("Child", "extends: Probe.Tx",
                     "schema: { properties: { body: { x-telo-provides-zone: { idempotent: why } } } }")
        needs = "{ x-telo-requires-zone: { zone: Probe.Tx, attributes: [atomic, idempotent] } }"
        self.check(WRITE + child + definition("Need", needs)
                   + resource("Probe.Fan", "fan", "calls: [!ref write, { kind: Self.Need }]")
                   + resource("Self.Child", "main", "db: !ref db", "body: !ref fan"))

    def test_what_a_base_declares_in_place_is_followed(self):
        self.check(kind("Child", "extends: Probe.Fan", "base: { calls: [{ kind: Probe.Append }] }")
                   + resource("Self.Child", "main"), UNSATISFIED)


class WhatACrashCouldDo(ZoneCheck):
    FRESH = "{ kind: Run.Value, value: !cel uuidv4() }"

    def finds(self, resources, code, exit_code):
        self.check(resources, code, imports="  Durable: ebb:durable\n")
        self.assertEqual(self.ebb("check", "app.yaml").returncode, exit_code)

    def test_it_is_a_warning_in_the_zone_of_a_template(self):
        rest = resource("Probe.Part", "part")
        self.finds(rest + guard("{ idempotent: why }")
                   + resource("Self.Guard", "main", f"body: {self.FRESH}", "after: !ref part"),
                   "DURABLE_NONDETERMINISM", 0)
        self.finds(rest + guard("{ replayed: why }")
                   + resource("Self.Guard", "main", "body: { kind: Run.Detach, invoke: !ref part }",
                              "after: !ref part"),
                   "DURABLE_DETACH_FORBIDDEN", 0)

    def test_it_is_a_warning_behind_a_base_and_otherwise_an_error(self):
        rest = (resource("Run.Value", "fresh", "value: !cel uuidv4()")
                + kind("Child", "extends: Probe.Fan", "base: { calls: [{ kind: Probe.Fan, calls: [!ref fresh] }] }"))
        for target, exit_code in [("{ kind: Self.Child }", 0), ("!ref fresh", 1)]:
            self.finds(rest + resource("Durable.Idempotent", "main", "reason: why",
                                       f"steps: [{{ name: s, invoke: {target} }}]"),
                       "DURABLE_NONDETERMINISM", exit_code)


class Declarations(ZoneCheck):
    def test_an_annotations_name_may_be_data_or_a_property(self):
        for name in ["x-telo-requires-zone", "x-telo-provides-zone", "x-telo-violates-zone",
                     "x-ebb-separate-run"]:
            data = f"{{ {name}: 1 }}"
            self.check(definition("Plain", f"{{ properties: {{ {name}: {{ type: integer }}, "
                                  f"a: {{ default: {data}, examples: [{data}] }}, b: {{ enum: [{data}] }}, "
                                  f"c: {{ const: {data} }} }} }}") + resource("Self.Plain", "main"))

    def test_a_defects_code_in_throws_is_a_warning(self):
        for code, found in [("ERR_ZONE_UNRESOLVED", ["ZONE_DEFECT_DECLARED"]), ("ERR_ZONE_REQUIRED", []),
                            ("ERR_ZONE_ANNOTATION_MISSING", ["ZONE_DEFECT_DECLARED"])]:
            self.check(definition("Thing", "{}") + f"throws: {{ codes: {{ {code}: {{ description: d }} }} }}\n",
                       *found)
            self.assertEqual(self.ebb("check", "app.yaml").returncode, 0)

    def test_catches_may_name_a_missing_zone(self):
        route = ("routes: [{ request: { path: /, method: GET }, handler: !ref part, returns: [{ status: 200 }],"
                 " catches: [{ when: !cel \"error.code == 'ERR_ZONE_REQUIRED'\", status: 409 }] }]")
        self.check(resource("Probe.Part", "part") + resource("Http.Api", "api", route),
                   imports="  Http: ebb:http-server\n")


class Running(EbbTest):
    def run_main(self, imports, resources, *arguments):
        path = self.write("app.yaml", APPLICATION + "targets: [!ref main]\n"
                          f"imports: {{ Run: ebb:run, Console: ebb:console, {imports} }}\n" + resources)
        done = self.ebb("run", path, *arguments)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done

    @staticmethod
    def main_prints(output, *steps):
        say = f'{{ name: say, invoke: !ref Console.writeLine, inputs: {{ output: !cel "{output}" }} }}'
        return resource("Run.Sequence", "main", f"steps: [{', '.join([*steps, say])}]")

    def test_a_run_cannot_park_in_the_zone_of_an_heir_or_a_template(self):
        slot = ("steps: { type: array, items: { $ref: 'telo://manifest#/$defs/Step' }, "
                "x-telo-provides-zone: { noSuspend: it holds a seat } }")
        schema = f"schema: {{ properties: {{ {slot} }} }}"
        rest = (resource("Files.Journal", "journal", "directory: ./journal")
                + resource("Run.Sequence", "fail", "steps: [{ name: s, throw: { code: NO, message: no } }]")
                + resource("Self.Held", "held", "steps: [{ name: s, invoke: !ref fail, "
                           "retry: { attempts: 1, initialDelay: 60000, maxDelay: 60000 } }]")
                + resource("Local.Workflow", "flow", "journal: !ref journal",
                           "steps: [{ name: s, invoke: !ref held }]")
                + resource("Local.Result", "result", "journal: !ref journal", "wait: 30s")
                + self.main_prints("steps.end.result.error.message", "{ name: start, invoke: !ref flow }",
                                   "{ name: end, invoke: !ref result, "
                                   "inputs: { run: !cel steps.start.result.runId } }"))
        for held in [kind("Held", "extends: Effect.Scope", schema), kind("Held", "extends: Run.Sequence", schema),
                     template("Held", slot, "kind: Run.Sequence, steps: !cel self.steps")]:
            with self.subTest(held):
                done = self.run_main("Effect: ebb:effect, Local: ebb:durable-local, "
                                     "Files: ebb:durable-journal-file", held + rest)
                self.assertIn("cannot wait inside Case.Held 'held', which declares noSuspend: it holds a seat",
                              done.stdout)

    def test_an_heir_of_a_transaction_has_its_zone_when_it_joins_another(self):
        done = self.run_main(
            "Sql: ebb:sql, SQLite: ebb:sqlite",
            kind("Audited", "extends: Sql.Transaction")
            + kind("AuditedQuery", "extends: Sql.Query", "schema: { x-telo-requires-zone: Self.Audited }")
            + resource("SQLite.Connection", "db", "file: ':memory:'")
            + resource("Sql.Transaction", "outer", "connection: !ref db", "steps: !ref inner")
            + resource("Self.Audited", "inner", "connection: !ref db", "steps: !ref query")
            + resource("Self.AuditedQuery", "query", "transaction: !ref named", "inputs: { sql: SELECT 7 AS n }")
            + resource("Sql.Transaction", "named", "connection: !ref db", "steps: !ref Console.writeLine")
            + self.main_prints("string(steps.s.result.rows[0].n)", "{ name: s, invoke: !ref outer }"))
        self.assertEqual(done.stdout, "7\n")

    def test_an_undo_that_never_ends_holds_up_neither_its_scope_nor_the_process(self):
        done = self.run_main(
            "Effect: ebb:effect, Timer: ebb:timer",
            resource("Effect.Action", "book", "execute: { invoke: { kind: Run.Value, value: 1 } }",
                     "recover: { invoke: !ref hang }")
            + resource("Run.Sequence", "hang",
                       "steps: [{ name: s, invoke: { kind: Timer.Delay }, inputs: { duration: 1h } }]")
            + resource("Effect.Boundary", "trip",
                       "steps: [{ name: a, invoke: !ref book }, { name: b, throw: { code: NO, message: no } }]")
            + resource("Run.Sequence", "scoped",
                       "with: [{ kind: Run.Detach, metadata: { name: away }, invoke: !ref trip }]",
                       "steps: [{ name: s, invoke: !ref away }]")
            + self.main_prints("'after'", "{ name: s, invoke: !ref scoped }"),
            "--grace", "500ms", "--ledger", "memory")
        self.assertEqual(done.stdout, "after\n")
        self.assertIn("is abandoned", done.stderr)


if __name__ == "__main__":
    unittest.main()

"""What `ebb check` proves about zones."""
import json
import shutil
import subprocess
import sys
import unittest

from ebb_support import ROOT, EbbTest

APPLICATION = "kind: Telo.Application\nmetadata: { name: Case, version: 1.0.0 }\n"
LIBRARY = "kind: Telo.Library\nmetadata: { name: Shop, version: 1.0.0 }\n"
IMPORTS = "imports:\n  Probe: ./probe.yaml\n  Run: ebb:run\n"
UNSATISFIED = "ZONE_REQUIREMENT_UNSATISFIED"


def resource(kind, name, *fields):
    return "\n".join(["---", f"kind: {kind}", f"metadata: {{ name: {name} }}", *fields, ""])


def definition(name, schema, capability="Telo.Invocable"):
    return resource("Telo.Definition", name, f"capability: {capability}",
                    "controllers: [pkg:generic/ebb/none]", f"schema: {schema}")


def holder(name, use, beside=""):
    """A kind with one slot, `body`."""
    ref = f"{{ kind: Telo.Executable, use: {use} }}" if use else "Telo.Executable"
    return definition(name, f"{{ properties: {{ body: {{ x-telo-ref: {ref}, {beside} }} }} }}")


WRITE = (resource("Probe.Db", "db") + resource("Probe.Tx", "named", "db: !ref db")
         + resource("Probe.Statement", "write", "tx: !ref named"))
PARK = (definition("Park", "{ x-telo-violates-zone: { noSuspend: it waits for days } }")
        + resource("Self.Park", "park") + resource("Probe.Db", "db"))


def main_tx(body, db="db"):
    return resource("Probe.Tx", "main", f"db: !ref {db}", f"body: !ref {body}")


class ZoneCheck(EbbTest):
    def setUp(self):
        super().setUp()
        shutil.copy(ROOT / "tests/support/probe.yaml", self.folder)

    def application(self, resources, imports=""):
        targets = "targets: [{ invoke: !ref main }]\n" if "name: main }" in resources else ""
        return self.write("app.yaml", APPLICATION + IMPORTS + imports + targets + resources)

    def diagnostics(self, path):
        """These kinds are only checked, so they need no controllers."""
        found = json.loads(self.ebb("check", path, "--json").stdout)["diagnostics"]
        return [each for each in found if each["code"] != "ERR_CONTROLLER_NOT_FOUND"]

    def expect(self, path, *codes):
        """Return the messages, joined."""
        found = self.diagnostics(path)
        self.assertEqual([each["code"] for each in found], list(codes), found)
        return "\n".join(each["message"] for each in found)

    def check(self, resources, *codes, imports=""):
        return self.expect(self.application(resources, imports), *codes)


class Requirements(ZoneCheck):
    def test_what_a_template_mounts_for_a_kind_of_the_users_need_not_be_called(self):
        slot = "{ properties: { body: { x-telo-ref: { kind: Telo.%s, use: call } } } }"
        self.check(WRITE + definition("Plugin", slot % "Executable", "Telo.Mount") + definition("Host", slot % "Mount")
                   + resource("Telo.Definition", "Kit", "capability: Telo.Mount", "mount: inner",
                              "resources: [{ kind: Self.Plugin, metadata: { name: inner }, body: !ref write }]")
                   + resource("Self.Host", "main", "body: { kind: Self.Kit }"))

    def test_the_report_shows_each_hop_the_reason_and_the_way_out(self):
        self.application(WRITE + resource("Probe.Fan", "main", "calls: [!ref inner]")
                         + resource("Probe.Fan", "inner", "calls: [!ref write]"))
        done = self.ebb("check", "app.yaml")
        self.assertEqual(done.returncode, 1)
        text = done.stdout + done.stderr
        self.assertNotIn("\x1b", text)
        for part in ["it would commit alone", "app.yaml:6:", "Probe.Fan 'main' calls Probe.Fan 'inner'",
                     "calls: [!ref inner]", "Probe.Fan 'inner' calls Probe.Statement 'write'",
                     "tx: !ref named", "reach 'main' through the body of a Probe.Tx on 'db'"]:
            self.assertIn(part, text)
            text = text[text.index(part):]

    def test_a_zone_on_another_key_is_named_in_the_way_out(self):
        self.application(WRITE + resource("Probe.Db", "other") + main_tx("write", "other"))
        [found] = json.loads(self.ebb("check", "app.yaml", "--json").stdout)["diagnostics"]
        self.assertIn("the zone of Probe.Tx 'main' is on 'other'", found["help"])

    def test_each_use_decides_what_crosses_it(self):
        cases = [("call", None), ("[call]", None), ("dependency", None),
                 ("detached", "guaranteed a fresh context"), ("[call, detached]", "detached dispatch"),
                 ("trigger.inbound", "inbound trigger registration")]
        for use, phrase in cases:
            with self.subTest(use):
                text = self.check(WRITE + holder("Via", use) + main_tx("via")
                                  + resource("Self.Via", "via", "body: !ref write"),
                                  *([UNSATISFIED] if phrase else []))
                self.assertIn(phrase or "", text)

    def test_an_undecidable_edge_warns(self):
        for use, phrase in [("trigger.consumer", "consumer drains"), (None, "`use` is not known")]:
            text = self.check(WRITE + holder("Via", use) + resource("Self.Via", "main", "body: !ref write"),
                              "ZONE_REQUIREMENT_DEFERRED")
            self.assertIn(phrase, text)

    def test_a_slot_may_declare_a_fresh_context(self):
        text = self.check(WRITE + holder("Undo", "call", "x-ebb-fresh-context: it runs later")
                          + main_tx("undo") + resource("Self.Undo", "undo", "body: !ref write"), UNSATISFIED)
        self.assertIn("it runs later", text)

    def test_a_detaching_provider_still_opens_its_own_zone(self):
        self.check(holder("Own", "detached", "x-telo-provides-zone: true")
                   + definition("Need", "{ x-telo-requires-zone: Self.Own }")
                   + resource("Self.Own", "main", "body: !ref need") + resource("Self.Need", "need"))

    def test_a_sibling_slot_is_outside_the_zone(self):
        self.check(WRITE + resource("Probe.Tx", "main", "db: !ref db", "after: !ref write"), UNSATISFIED)

    def test_a_field_requirement_needs_its_field(self):
        self.check(resource("Probe.Statement", "main"))

    def test_steps_are_followed_into_every_branch_and_inline_resource(self):
        steps = """steps:
  - name: outer
    try: [{ name: fine, value: 1 }]
    catch:
      - name: choose
        if: !cel "true"
        then: [{ name: deep, invoke: { kind: Probe.Append } }]"""
        self.check(resource("Run.Sequence", "main", steps), UNSATISFIED)
        self.check(resource("Probe.Flow", "main", steps))

    def test_a_scoped_database_is_not_its_namesake(self):
        def sequence(scoped):
            return resource("Run.Sequence", "sequence", f"with: [{scoped}]", """steps:
  - { name: s, invoke: { kind: Probe.Statement, db: !ref db, tx: !ref named } }""")
        rest = WRITE + main_tx("sequence")
        self.check(rest + sequence("{ kind: Probe.Db, metadata: { name: unused } }"))
        self.check(rest + sequence("{ kind: Probe.Db, metadata: { name: db } }"), UNSATISFIED)

    def test_each_use_of_a_template_has_its_own_key(self):
        rest = (WRITE + resource("Probe.Db", "other")
                + resource("Probe.WrappedTx", "right", "store: !ref db", "work: !ref write")
                + resource("Probe.WrappedTx", "wrong", "store: !ref other", "work: !ref write"))
        self.check(rest + resource("Probe.Fan", "main", "calls: [!ref right]"))
        text = self.check(rest + resource("Probe.Fan", "main", "calls: [!ref wrong]"), UNSATISFIED)
        self.assertIn("main -> wrong -> inner -> write", text)

    def test_a_cycle_ends(self):
        loop = (WRITE + resource("Run.Sequence", "a", "steps: [{ name: s, invoke: !ref b }]")
                + resource("Probe.Fan", "b", "calls: [!ref a, !ref write]"))
        self.check(loop + main_tx("a"))
        self.check(loop + resource("Probe.Fan", "main", "calls: [!ref a]"), UNSATISFIED)

    def test_a_ladder_of_diamonds_is_walked_once_and_its_path_is_cut_short(self):
        generator = ROOT / "bench/generate_manifest.py"
        ladder = subprocess.check_output([sys.executable, generator, "400"], text=True)
        self.expect(self.write("ladder.yaml", ladder))
        only_last = ladder.replace("transaction: !ref transaction", "connection: !ref db", 99)
        outside = only_last.replace("invoke: !ref transaction", "invoke: !ref fork0")
        self.assertIn("-> ... -> write99", self.expect(self.write("ladder.yaml", outside), UNSATISFIED))

    def test_templates_that_double_without_bound_are_refused(self):
        kinds = ["Probe.Part"] + [f"Self.T{level}" for level in range(30)]
        templates = "".join(
            resource("Telo.Definition", f"T{level}", "capability: Telo.Invocable", "resources:",
                     *[f"  - {{ kind: {inner}, metadata: {{ name: {name} }} }}" for name in "ab"],
                     f"invoke: {{ kind: {inner}, name: a }}")
            for level, inner in enumerate(kinds[:-1]))
        self.check(templates + resource(kinds[-1], "main"), "TOO_MANY_INSTANCES")


class Libraries(ZoneCheck):
    def library(self, exports):
        return self.write("shop.yaml", LIBRARY + IMPORTS + f"exports: {{ resources: [{exports}] }}\n" + WRITE)

    def test_an_export_needs_its_key_exported(self):
        self.assertIn("'db' is not exported", self.expect(self.library("write"), "ZONE_EXPORT_UNSATISFIABLE"))
        self.expect(self.library("write, db"))

    def test_two_imports_of_a_library_are_two_databases(self):
        self.library("write, db")
        imports = "  One: ./shop.yaml\n  Two: ./shop.yaml\n"
        for alias in ["One", "Two"]:
            self.check(main_tx(f"{alias}.write", f"{alias}.db"), imports=imports)
        self.check(main_tx("One.write", "Two.db"), UNSATISFIED, imports=imports)


class Attributes(ZoneCheck):
    def test_a_violation_quotes_both_reasons(self):
        text = self.check(PARK + main_tx("fan") + resource("Probe.Fan", "fan", "calls: [!ref park]"),
                          "ZONE_ATTRIBUTE_VIOLATED")
        self.assertIn("it holds the database", text)
        self.assertIn("it waits for days", text)

    def test_detached_work_and_other_zones_violate_nothing(self):
        self.check(PARK + main_tx("detach") + resource("Probe.Detach", "detach", "body: !ref park"))
        self.check(PARK + resource("Probe.Flow", "main", "steps: [{ name: s, invoke: !ref park }]"))

    def test_a_violation_is_inherited(self):
        self.check(PARK + resource("Telo.Definition", "Nap", "extends: Self.Park")
                   + resource("Self.Nap", "nap") + main_tx("nap"), "ZONE_ATTRIBUTE_VIOLATED")

    def test_a_missing_attribute_is_one_diagnostic(self):
        for attribute, codes in [("atomic", []), ("replayed", ["ZONE_ATTRIBUTE_MISSING"])]:
            needs = f"{{ x-telo-requires-zone: {{ zone: Probe.Tx, attributes: [{attribute}] }} }}"
            self.check(definition("Need", needs) + resource("Self.Need", "need")
                       + resource("Probe.Tx", "main", "body: !ref need"), *codes)

    def test_malformed_annotations(self):
        invalid, unknown = "ZONE_ANNOTATION_INVALID", "ZONE_ATTRIBUTE_UNKNOWN"
        for annotation, code in [
                ("provides-zone: false", invalid),
                ("provides-zone: connection", invalid),
                ("provides-zone: { key: [/a] }", invalid),
                ("provides-zone: { noSuspend: true }", invalid),
                ("provides-zone: { noSuspend: '' }", invalid),
                ("provides-zone: { nosuspend: why }", unknown),
                ("provides-zone: { atomic: why }", "ZONE_ATTRIBUTE_INCOMPLETE"),
                ("requires-zone: true", invalid),
                ("requires-zone: { key: /a }", invalid),
                ("requires-zone: { zone: Probe.Tx, key: [/a, b] }", invalid),
                ("requires-zone: { zone: Probe.Tx, reasn: why }", invalid),
                ("requires-zone: { zone: Probe.Tx, attributes: atomic }", invalid),
                ("requires-zone: { zone: Probe.Tx, attributes: [serial] }", unknown),
                ("requires-zone: Probe.Txx", "ZONE_PROVIDER_UNRESOLVED"),
                ("violates-zone: { noSuspend: why }", invalid)]:
            with self.subTest(annotation):
                self.check(holder("Bad", "call", "x-telo-" + annotation), code)


class DurableRegions(ZoneCheck):
    def region(self, attribute):
        return (holder("Region", "call", f"x-telo-provides-zone: {{ {attribute}: the promise }}")
                + resource("Self.Region", "main", "body: !ref inside"))

    def test_an_idempotent_zone_refuses_a_fresh_value(self):
        fresh = resource("Run.Value", "inside", 'value: !cel "uuidv4()"')
        self.assertIn("the promise", self.check(self.region("idempotent") + fresh, "DURABLE_NONDETERMINISM"))
        self.check(self.region("replayed") + fresh)

    def test_a_replayed_zone_refuses_detached_work(self):
        detach = resource("Probe.Detach", "inside", "body: !ref part") + resource("Probe.Part", "part")
        self.check(self.region("replayed") + detach, "DURABLE_DETACH_FORBIDDEN")
        self.check(self.region("idempotent") + detach)

    def test_a_replayed_zone_warns_of_a_stream(self):
        source = definition("Source", "{}") + "outputType: { x-telo-type: Telo.Stream }\n"
        self.check(self.region("replayed") + source + resource("Self.Source", "source")
                   + resource("Run.Sequence", "inside", "steps: [{ name: s, invoke: !ref source }]"),
                   "DURABLE_UNJOURNALABLE_RESULT")


class Mermaid(ZoneCheck):
    def test_zones_are_boxes_and_detached_work_leaves_them(self):
        path = self.application(WRITE + main_tx("fan")
                                + resource("Probe.Fan", "fan", "calls: [!ref write, !ref away]")
                                + resource("Probe.Detach", "away", "body: !ref part")
                                + resource("Probe.Part", "part"))
        text = self.ebb("check", path, "--graph").stdout
        self.assertTrue(text.startswith("flowchart LR\n"), text)
        box = text[text.index("subgraph"):text.index("\n  end\n")]
        self.assertIn("zone of Probe.Tx 'main' on 'db', atomic, noSuspend", box)
        self.assertIn("Probe.Statement 'write'", box)
        self.assertNotIn("'part'", box)
        self.assertEqual((text.count("-->"), text.count("-. detached .->")), (4, 1))


if __name__ == "__main__":
    unittest.main()

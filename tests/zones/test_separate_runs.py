"""A durable run is detached from whatever starts it, and `ebb check` knows."""
import unittest

from test_check import IMPORTS, LIBRARY, UNSATISFIED, WRITE, ZoneCheck, holder, main_tx, resource

DURABLE = "".join(f"  {alias}: ebb:{name}\n" for alias, name in {
    "Local": "durable-local", "Files": "durable-journal-file", "Durable": "durable", "Effect": "effect",
    "Http": "http-server"}.items())
JOURNAL = resource("Files.Journal", "journal", "directory: journal")
OUTSIDE = "EFFECT_RUN_OUTSIDE_BOUNDARY"
STEPS_SCHEMA = """schema:
  properties:
    steps: { type: array, items: { $ref: "telo://manifest#/$defs/Step" }, x-telo-context: { type: object } }"""
FORWARDED = "journal: !ref journal, steps: !cel self.steps"
PART = resource("Probe.Part", "part")
UNDOABLE = resource("Effect.Action", "change", "execute: { invoke: !ref part }", "recover: { invoke: !ref part }")
IRREVERSIBLE = resource("Effect.Action", "change", "execute: { invoke: !ref part }")


def calling(name):
    return f"steps: [{{ name: call, invoke: !ref {name} }}]"


def workflow(name, *fields):
    return resource("Local.Workflow", name, "journal: !ref journal", *fields)


def ways_to_start(steps):
    """Each declares `start`, which starts a run of `steps`."""
    inherits = "throws: { inherit: true }"
    return {
        "a workflow": workflow("start", steps),
        "Local.Schedule": workflow("flow", steps) + resource("Local.Schedule", "start", "workflow: !ref flow",
                                                             "after: 1s"),
        "a run in a run": workflow("flow", steps) + workflow("start", calling("flow")),
        "an heir": resource("Telo.Definition", "Heir", "extends: Local.Workflow")
        + resource("Self.Heir", "start", "journal: !ref journal", steps),
        "a base": resource("Telo.Definition", "Based", "extends: Local.Workflow", STEPS_SCHEMA, inherits,
                           f"base: {{ {FORWARDED} }}") + resource("Self.Based", "start", steps),
        "a template": resource("Telo.Definition", "Wrapped", "capability: Telo.Invocable", STEPS_SCHEMA, inherits,
                               f"resources: [{{ kind: Local.Workflow, metadata: {{ name: inner }}, {FORWARDED} }}]",
                               "invoke: { kind: Local.Workflow, name: inner }")
        + resource("Self.Wrapped", "start", steps)}


class SeparateRuns(ZoneCheck):
    def findings(self, resources, imports=""):
        return self.diagnostics(self.application(JOURNAL + resources, DURABLE + imports))

    def gives(self, resources, *expected, imports=""):
        found = self.findings(resources, imports)
        self.assertEqual([f"{each['severity']} {each['code']}" for each in found], list(expected), found)
        return found

    def each_way_gives(self, steps, rest, *expected):
        for way, start in ways_to_start(steps).items():
            with self.subTest(way):
                self.gives(start + rest, *expected)

    def test_a_run_sheds_its_callers_zone(self):
        self.each_way_gives(calling("write"), WRITE + main_tx("start"), f"error {UNSATISFIED}")

    def test_a_zone_inside_the_run_counts(self):
        inner = resource("Probe.Tx", "inner", "db: !ref db", "body: !ref write")
        self.each_way_gives(calling("inner"), WRITE + inner + main_tx("start"))

    def test_a_run_that_nothing_starts_only_warns(self):
        unused = WRITE + workflow("flow", calling("write"))
        self.gives(unused, f"warning {UNSATISFIED}")
        self.gives(unused + resource("Local.Resumer", "resumer", "workflow: !ref flow")
                   + resource("Run.Sequence", "main", "targets: [!ref resumer]", "steps: []"), f"error {UNSATISFIED}")

    def test_a_run_may_wait_though_its_caller_may_not(self):
        rest = resource("Durable.Sleep", "nap", "for: 1h") + resource("Probe.Db", "db")
        self.each_way_gives(calling("nap"), rest + main_tx("start"))
        self.gives(rest + workflow("main", calling("tx")) + resource("Probe.Tx", "tx", "db: !ref db", "body: !ref nap"),
                   "error ZONE_ATTRIBUTE_VIOLATED")

    def test_only_the_start_of_a_run_is_in_its_callers_idempotent_zone(self):
        region = resource("Durable.Idempotent", "main", "reason: harmless", calling("start"))
        self.each_way_gives("steps: [{ name: id, value: !cel uuidv4() }]", region)
        self.gives(region + workflow("start", "runId: !cel uuidv4()", "steps: []"), "error DURABLE_NONDETERMINISM")

    def test_a_run_may_start_another_but_not_detach_the_start(self):
        self.each_way_gives(calling("part"), PART + workflow("main", calling("start")))
        self.gives(PART + workflow("flow", calling("part")) + resource("Run.Detach", "away", "invoke: !ref flow")
                   + workflow("main", calling("away")), "error DURABLE_DETACH_FORBIDDEN")

    def test_a_runs_actions_are_not_in_its_callers_boundary(self):
        for action in (UNDOABLE, IRREVERSIBLE):
            for kind in ("Effect.Boundary", "Effect.Scope"):
                self.each_way_gives(calling("change"), PART + action + resource(kind, "main", calling("start")),
                                    f"warning {OUTSIDE}")

    def test_a_run_without_actions_may_start_in_a_boundary(self):
        self.each_way_gives(calling("part"), PART + resource("Effect.Boundary", "main", calling("start")))

    def test_each_way_out_of_the_warning_works(self):
        flow = PART + UNDOABLE + workflow("flow", calling("change"))
        [found] = self.gives(flow + resource("Effect.Boundary", "main", calling("flow")), f"warning {OUTSIDE}")
        self.assertIn("does not join Effect.Boundary 'main'", found["message"])
        self.assertIn("move 'main' into the run's steps", found["help"])
        self.gives(PART + UNDOABLE + workflow("main", calling("inside"))
                   + resource("Effect.Boundary", "inside", calling("change")))
        self.gives(flow + resource("Effect.Boundary", "main", calling("start"))
                   + resource("Effect.Action", "start", "execute: { invoke: !ref flow }",
                              "recover: { invoke: !ref part }"))

    def test_a_boundary_inside_the_run_is_still_checked(self):
        self.gives(PART + IRREVERSIBLE + workflow("main", calling("inside"))
                   + resource("Effect.Boundary", "inside", calling("change")), "error EFFECT_RECOVERY_REQUIRED")

    def test_a_librarys_run_is_reported_to_its_importer(self):
        self.write("shop.yaml", LIBRARY + IMPORTS + DURABLE + "exports: { resources: [start] }\n" + JOURNAL + PART
                   + IRREVERSIBLE + workflow("flow", calling("change"))
                   + resource("Run.Sequence", "start", calling("flow")))
        [found] = self.gives(resource("Effect.Boundary", "main", calling("Shop.start")), f"warning {OUTSIDE}",
                             imports="  Shop: ./shop.yaml\n")
        self.assertTrue(found["file"].endswith("app.yaml"), found)

    def test_a_runs_errors_do_not_reach_its_caller(self):
        def route(catches=""):
            return resource("Http.Api", "api", "routes:", "  - request: { method: POST, path: /start }",
                            "    handler: !ref start", "    returns: [{ status: 202 }]", catches)
        throwing = "steps: [{ name: fail, throw: { code: SOLD_OUT } }]"
        catching = route("""    catches: [{ status: 409, when: !cel "error.code == 'SOLD_OUT'" }]""")
        self.each_way_gives(throwing, route())
        for way, start in ways_to_start(throwing).items():
            with self.subTest(way):
                self.gives(start + catching, ("error" if way == "Local.Schedule" else "warning")
                           + " UNDECLARED_THROW_CODE")
        with self.subTest("an id that is started again gives its run's error"):
            self.gives(workflow("start", throwing, "runId: !cel inputs.id") + catching)

    def test_a_run_is_drawn_outside_its_callers_zone(self):
        path = self.application(JOURNAL + PART + resource("Probe.Db", "db") + main_tx("flow")
                                + workflow("flow", calling("part")), DURABLE)
        text = self.ebb("check", path, "--graph").stdout
        callers, runs = [box[:box.index("\n  end\n")] for box in text.split("subgraph")[1:]]
        self.assertIn("Local.Workflow 'flow'", callers)
        self.assertIn("Probe.Part 'part'", runs)
        self.assertEqual(text.count("-. detached .->"), 1)

    def test_a_malformed_annotation(self):
        for value in ("true", "why", "{ rejoinedBy: id }", "{ reason: why, rejoined: id }"):
            self.gives(holder("Bad", "call", f"x-ebb-separate-run: {value}"), "error ZONE_ANNOTATION_INVALID")


if __name__ == "__main__":
    unittest.main()

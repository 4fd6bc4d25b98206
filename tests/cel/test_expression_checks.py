"""What `ebb check` says of expressions, given where they are written."""
import json
import textwrap
import unittest

from ebb_support import EbbTest

HEAD = """\
kind: Telo.Application
metadata: { name: App, version: 1.0.0 }
imports: { Run: "ebb:run", Stream: "ebb:stream" }
variables: { region: { env: REGION, type: string } }
ports: { web: { env: WEB }, dns: { env: DNS, protocol: udp } }
"""
GADGET = """\
kind: Telo.Definition
metadata: { name: Gadget }
capability: Telo.Invocable
controllers: ["pkg:generic/ebb/gadget"]
status: { type: object, properties: { load: { type: integer } } }
inputType:
  schema:
    properties: { data: { x-telo-type: { name: Telo.Stream, of: Telo.Bytes } } }
outputType:
  schema:
    properties:
      total: { type: integer }
      lines: { x-telo-type: { name: Telo.Stream, of: { type: string } } }
throws:
  codes:
    FULL: { description: full, data: { properties: { size: {}, id: {} } } }
    GONE: { description: gone, data: { properties: { id: {} } } }
schema:
  type: object
  properties:
    fixed: { type: string }
    label: { type: string, x-telo-eval: compile }
    port: { type: integer, x-telo-type: Telo.TcpPort, x-telo-eval: compile }
    later: { x-telo-eval: runtime }
    routes:
      type: array
      items:
        properties:
          request: {}
          handler: { x-telo-ref: { kind: Telo.Invocable, use: call } }
          reply:
            x-telo-context:
              properties:
                request: { x-telo-context-from: request/schema, properties: { path: {} } }
                result: { x-telo-context-ref-from: handler/outputType }
          catches:
            x-telo-catches-for: handler
            x-telo-context: { properties: { error: { properties: { code: {}, data: {} } } } }
"""
IDLE = "{ kind: Self.Gadget, metadata: { name: idle } }"


def resource(kind, fields):
    return f"kind: {kind}\nmetadata: {{ name: subject }}\n{textwrap.dedent(fields)}\n"


def gadget(fields):
    return resource("Self.Gadget", fields)


def sequence(*steps, head=""):
    return resource("Run.Sequence", head + "steps:\n" + "".join(f"  - {step}\n" for step in steps))


def value_step(expression, name="last"):
    return f'{{ name: {name}, value: !cel "{expression}" }}'


class ExpressionChecks(EbbTest):
    def findings(self, *documents, head=HEAD):
        path = self.write("app.yaml", "\n---\n".join([head, GADGET, IDLE, *documents]))
        report = json.loads(self.ebb("check", "--json", path).stdout)
        beside_the_point = ("UNUSED_DECLARATION", "ERR_CONTROLLER_NOT_FOUND")
        return [each for each in report["diagnostics"] if each["code"] not in beside_the_point]

    def assert_clean(self, *documents):
        self.assertEqual(self.findings(*documents), [])

    def assert_finds(self, code, phrase, *documents, severity="error", head=HEAD):
        found = self.findings(*documents, head=head)
        self.assertEqual([(each["code"], each["severity"]) for each in found], [(code, severity)], found)
        self.assertIn(phrase, found[0]["message"])
        return found[0]

    def test_a_misspelt_step_is_underlined_with_a_suggestion(self):
        self.assert_finds("CEL_UNKNOWN_FIELD", "'steps.frist' is not defined (available: first, last)",
                          sequence("{ name: first, value: 1 }", value_step("1 + steps.frist.result")))
        done = self.ebb("check", "app.yaml")
        lines = (done.stdout + done.stderr).splitlines()
        at = next(i for i, line in enumerate(lines) if "1 + steps.frist" in line)
        self.assertEqual(lines[at + 1].index("^^^^^"), lines[at].index("frist"))
        self.assertIn("did you mean 'first'?", "\n".join(lines))

    def test_a_result_has_its_targets_type_also_through_a_value_step(self):
        steps = ["{ name: a, if: true, then: [{ name: call, invoke: !ref idle }] }",
                 value_step("steps.call.result", "copy")]
        self.assert_clean(sequence(*steps, value_step("steps.copy.result.total")))
        self.assert_finds("CEL_UNKNOWN_FIELD", "'steps.copy.result.totl'",
                          sequence(*steps, value_step("steps.copy.result.totl")))
        self.assert_finds("CEL_UNKNOWN_FIELD", "'steps.call.total'",
                          sequence(*steps, value_step("steps.call.total")))

    def test_a_name_close_to_a_known_one_is_an_error_in_steps(self):
        self.assert_finds("CEL_UNKNOWN_FIELD", "'input' is not defined", sequence(value_step("input.id")))

    def test_an_input_that_the_contract_forbids_is_a_warning(self):
        contract = "inputType: { kind: Telo.JsonSchema, schema: { properties: { id: {} }%s } }\n"
        self.assert_clean(sequence(value_step("inputs.di"), head=contract % ""))
        closed = sequence(value_step("inputs.di"), head=contract % ", additionalProperties: false")
        self.assert_finds("CEL_UNKNOWN_FIELD", "'inputs.di'", closed, severity="warning")

    def test_error_may_be_null_only_in_finally(self):
        attempt = "{ name: t, try: [{ name: a, value: 1 }], %s: [" + value_step("error.code") + "] }"
        self.assert_clean(sequence(attempt % "catch"))
        self.assert_finds("CEL_NULLABLE_ACCESS", "'error' may be null", sequence(attempt % "finally"))

    def test_globals(self):
        self.assert_clean(gadget("label: ${{ [variables.region, module.version, resources.idle.x] }}."))
        self.assert_finds("CEL_UNKNOWN_FIELD", "'variables.regoin'",
                          gadget("label: in ${{variables.regoin}}"))
        self.assert_finds("CEL_UNKNOWN_FIELD", "'resources.idel'", sequence(value_step("resources.idel")))
        self.assert_finds("CEL_TYPE_ERROR", "No such key: wbe", gadget("port: !cel ports.wbe"))

    def test_a_setting_may_have_unlisted_members_outside_a_context(self):
        head = HEAD.replace("type: string", "type: object, properties: { id: {} }")
        self.assertEqual(self.findings(gadget("label: !cel variables.region.name"), head=head), [])
        self.assert_finds("CEL_UNKNOWN_FIELD", "available: id", sequence(value_step("variables.region.name")),
                          head=head)

    def test_only_a_field_evaluated_later_may_have_other_names(self):
        self.assert_clean(gadget("later: !cel request.id"))
        self.assert_finds("CEL_UNKNOWN_FIELD", "'request' is not defined", gadget("label: !cel request.id"))

    def test_an_import_cannot_read_resources(self):
        self.write("lib/telo.yaml", "kind: Telo.Library\nmetadata: { name: Lib }\nvariables: { x: {} }\n")
        lib = "Lib: { source: ./lib, variables: { x: !cel resources.idle } }"
        head = HEAD.replace("imports: {", f"imports: {{ {lib},")
        self.assert_finds("CEL_TYPE_ERROR", "No such key: idle", head=head)

    def test_a_result_must_suit_its_field(self):
        self.assert_clean(gadget("port: !cel ports.web"))
        self.assert_finds("CEL_TYPE_ERROR", "returns 'Telo.UdpPort' but the field expects 'Telo.TcpPort'",
                          gadget("port: !cel ports.dns"))
        self.assert_finds("CEL_TYPE_ERROR", "returns 'int' but the field expects 'string'",
                          gadget("label: !cel size('a')"))

    def test_timing(self):
        self.assert_finds("CEL_IN_NON_EVAL_FIELD", "'fixed' is never evaluated", gadget("fixed: ${{ 'a' }}"))
        self.assert_clean(gadget("later: !cel nowIso()"))
        self.assert_finds("CEL_NONDETERMINISTIC_IN_COMPILE_FIELD", "`nowIso()`",
                          gadget("label: !cel nowIso()"), severity="warning")

    def test_observed_state(self):
        start = "{ name: start, invoke: !ref idle }"
        self.assert_clean(sequence(start, value_step("resources.idle.status.load")))
        self.assert_finds("CEL_UNKNOWN_FIELD", "available: load",
                          sequence(start, value_step("resources.idle.status.lod")))
        self.assert_finds("OBSERVED_STATE_NEVER_RUN", "nothing starts it",
                          sequence(value_step("resources.idle.status.load")))
        self.assert_finds("OBSERVED_STATE_IN_STARTUP_FIELD", "resolved once at startup",
                          gadget("port: !cel resources.idle.status.load"))

    def test_each_list_item_has_its_own_context(self):
        routes = """\
            routes:
              - request: { schema: { query: { properties: { page: {} } } } }
                handler: !ref idle
                reply: !cel "[request.query.page, request.path, result.total]"
                catches: [{}]
              - reply: !cel "%s"
            """
        self.assert_clean(gadget(routes % "result.anything"))
        self.assert_finds("CEL_UNKNOWN_FIELD", "routes[1].reply", gadget(routes % "request.query"))

    def test_error_data_has_what_the_caught_codes_share(self):
        routes = """\
            routes:
              - handler: !ref idle
                catches:
                  - { when: !cel "error.code == 'FULL'", body: !cel error.data.size }
                  - { body: !cel error.data.%s }
            """
        self.assert_clean(gadget(routes % "id"))
        self.assert_finds("CEL_UNKNOWN_FIELD", "'error.data.size' is not defined", gadget(routes % "size"))

    def test_an_item_has_the_type_of_its_collections_elements(self):
        iteration = """\
            inputType:
              kind: Telo.JsonSchema
              schema:
                properties:
                  rows: { type: array, items: { properties: { id: {} } } }
                  feed: { x-telo-type: Telo.Stream }
            collection: !cel inputs.%s
            steps: [{ name: a, value: !cel "%s" }]
            """
        self.assert_clean(resource("Run.Iteration", iteration % ("rows", "[item.id, items, index + 1]")))
        self.assert_finds("CEL_UNKNOWN_FIELD", "'item.di'",
                          resource("Run.Iteration", iteration % ("rows", "item.di")))
        self.assert_finds("CEL_UNKNOWN_FIELD", "'items'",
                          resource("Run.Iteration", iteration % ("feed", "items")))

    def test_bindings(self):
        self.assert_clean(resource("Run.Value", "bindings: { a: !cel b, b: 1 }\nvalue: !cel a + b"))
        self.assert_finds("BINDING_CYCLE", "b → c → b",
                          resource("Run.Value", "bindings: { a: !cel b, b: [!cel c], c: !cel b }\nvalue: 1"))
        for name, phrase in (("inputs", "shadows"), ("loop", "keyword")):
            self.assert_finds("BINDING_NAME_RESERVED", phrase,
                              resource("Run.Value", f"bindings: {{ {name}: 1 }}\nvalue: 1"))

    def test_streams_as_arguments(self):
        first = "{ name: a, invoke: !ref idle }"
        second = "{ name: b, invoke: !ref idle, inputs: { data: !cel steps.a.result.lines }%s }"
        self.assert_finds("CEL_TYPE_ARGUMENT_MISMATCH", "source is 'string', target expects 'Telo.Bytes'",
                          sequence(first, second % ""))
        self.assert_finds("LIVE_VALUE_RETRIED", "the step's `retry`",
                          sequence(first, second % ", retry: { attempts: 1 }"))

    def test_a_template_sees_self_and_its_own_contract(self):
        template = """\
            kind: Telo.Definition
            metadata: { name: Wrapper }
            capability: Telo.Invocable
            schema: { properties: { prefix: { type: string } } }
            inputType: { schema: { properties: { id: {} } } }
            resources: [{ kind: Run.Value, metadata: { name: inner }, value: !cel "self.%s + inputs.key" }]
            invoke: inner
            inputs: { key: !cel "self.name + inputs.%s" }
            """
        template = textwrap.dedent(template)
        self.assert_clean(template % ("prefix", "id"))
        self.assert_finds("CEL_UNKNOWN_FIELD", "'self.prefx'", template % ("prefx", "id"))
        self.assert_finds("CEL_UNKNOWN_FIELD", "'inputs.di'", template % ("prefix", "di"))

    def test_a_wrong_call_form_comes_with_the_whole_value_corrected(self):
        found = self.assert_finds("CEL_WRONG_CALL_FORM", "is a global function",
                                  gadget("label: ${{ 'a' + variables.region.upper() }}"))
        self.assertEqual(found["fix"], "${{ 'a' + upper(variables.region) }}")


if __name__ == "__main__":
    unittest.main()

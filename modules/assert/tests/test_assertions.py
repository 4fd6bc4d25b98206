"""Each kind passes a right expectation and fails a wrong one."""
import unittest

from ebb_apps import AppTest

FAILED = "ERR_ASSERTION_FAILED"


def call(target, inputs):
    return f"targets:\n  - invoke: {target}\n    inputs: {inputs}\n"


class InputAssertions(AppTest):
    def judge(self, target, right, wrong):
        for inputs in right:
            with self.subTest(inputs):
                self.assertIn("assertion passed", self.passes(call(target, inputs)).stderr)
        for inputs, phrase in wrong:
            with self.subTest(inputs):
                self.fails(call(target, inputs), FAILED, phrase)

    def test_equals(self):
        self.judge("!ref Assert.equals", [
            "{actual: {a: [1, null], b: x}, expected: {b: x, a: [1.0, null]}}",
            "{actual: null, expected: null}",
        ], [
            ("{actual: 1, expected: 2}", "expected 2, got 1"),
            ("{actual: '1', expected: 1}", 'expected 1, got "1"'),
            ("{actual: [1, 2], expected: [2, 1]}", "expected [2,1], got [1,2]"),
            ("{actual: {a: 1, b: null}, expected: {a: 1}}", '"b":null'),
            ("{actual: false, expected: null}", "expected null, got false"),
            ("{actual: 9007199254740993, expected: 9007199254740992.0}", "got 9007199254740993"),
        ])

    def test_matches(self):
        self.judge("!ref Assert.matches", [
            r"{actual: 'order 17', pattern: '\d+$'}",
            r'{actual: "a\nB", pattern: "^b$", flags: gimu}',
            r'{actual: "a\nb", pattern: "a.b", flags: s}',
        ], [
            ("{actual: HELLO, pattern: hello}", '"HELLO" does not match /hello/'),
            (r'{actual: "a\nb", pattern: "^b"}', "does not match"),
            ("{actual: ab, pattern: 'x|b', flags: 'y'}", "does not match"),
        ])

    def test_a_bad_pattern_is_no_match(self):
        for inputs in ["{actual: a, pattern: '('}", "{actual: a, pattern: a, flags: x}"]:
            self.fails(call("!ref Assert.matches", inputs), "ERR_INVALID_CONFIG", "invalid pattern")

    def test_contains(self):
        self.judge("!ref Assert.contains", [
            "{actual: haystack, value: st}",
            "{actual: [1, {a: 2}], value: {a: 2}}",
        ], [
            ("{actual: haystack, value: needle}", "does not contain substring"),
            ("{actual: [[1]], value: 1}", "does not contain element 1"),
            ("{actual: '12', value: 1}", "value is int"),
            ("{actual: {a: 1}, value: a}", "must be string or array"),
        ])

    def test_schema(self):
        schema = "{type: object, required: [id], properties: {id: {const: 7}}}"
        self.judge(f"{{kind: Assert.Schema, schema: {schema}}}", ["{id: 7, more: true}"],
                   [("{id: 8}", "/id"), ("{other: 7}", "required property 'id'")])

    def test_schema_as_a_map_of_inputs(self):
        self.judge("{kind: Assert.Schema, schema: {id: {type: integer}}}", ["{id: 7}"],
                   [("{id: x}", "must be integer"), ("{}", "required"), ("{id: 7, more: 1}", "more")])

    def test_a_bare_target_does_not_pass(self):
        self.fails("targets: [ !ref check ]\n---\n{kind: Assert.Schema, metadata: {name: check}, schema: {}}",
                   "nothing to judge")

    def test_a_failure_shows_no_secret(self):
        done = self.fails("secrets: {token: {env: TOKEN, type: string}}\n"
                          + call("!ref Assert.equals", "{actual: [!cel secrets.token], expected: 1}"),
                          FAILED, env={"TOKEN": 'hunter"two'})
        self.assertNotIn("hunter", done.stderr)


class Events(AppTest):
    def manifest(self, fields):
        return f"""
            targets:
              - {{invoke: !ref echo, inputs: {{n: 1}}}}
              - {{invoke: !ref Console.writeLine, inputs: {{output: hi}}}}
              - {{invoke: !ref echo, inputs: {{n: 2}}}}
              - !ref check
            ---
            {{kind: Run.Value, metadata: {{name: echo}}, value: {{n: !cel inputs.n, list: [a, b]}}}}
            ---
            {{kind: Assert.Events, metadata: {{name: check}}, {fields}}}
            """

    def test_right_expectations(self):
        for expect in [
            "[{event: echo.Invoked}, {event: writeLine.LineWritten, payload: {line: hi}}, {event: echo.*}]",
            "[{event: echo.Invoked, times: 2}, {event: echo.Invoked, payload: {outputs: {n: 1, list: [a]}}}]",
            "[{event: '*.Invoked', payload: {outputs: {n: 2}}, times: 1}, {event: no.Invoked, times: 0}]",
        ]:
            with self.subTest(expect):
                self.passes(self.manifest(f"expect: {expect}"))

    def test_wrong_expectations(self):
        for expect, phrase in [
            ("[{event: other.Invoked}]", "other.Invoked, which was not found"),
            ("[{event: echo.Invoked}, {event: echo.Invoked}, {event: '*.LineWritten'}]", "not found"),
            ("[{event: echo.Invoked, payload: {outputs: {n: 2}}}]", "got echo.Invoked"),
            ("[{event: echo.Invoked, payload: {outputs: {list: [b]}}}]", "got echo.Invoked"),
            ("[{event: echo.Invoked, payload: {outputs: {absent: null}}}]", "got echo.Invoked"),
            ("[{event: echo.Invoked, times: 1}]", "expected 1 of echo.Invoked, got 2"),
            ("[{event: echo.Invoked, times: 0}]", "expected 0 of echo.Invoked, got 2"),
        ]:
            with self.subTest(expect):
                self.fails(self.manifest(f"expect: {expect}"), FAILED, phrase)

    def test_a_filter_hides_other_events(self):
        self.fails(self.manifest("filter: [{type: 'writeLine.*'}], expect: [{event: echo.Invoked}]"),
                   FAILED, "not found")


class Manifest(AppTest):
    def manifest(self, source, expect):
        self.write_app("targets: [{invoke: !ref Console.writeLine, inputs: {output: a}}]", "clean.yaml")
        self.write_app("variables: {spare: {env: SPARE, type: string, default: a}}", "warns.yaml")
        self.write_app("targets: [ !ref greet ]\n---\n"
                       "{kind: Run.Sequence, metadata: {name: greets}, steps: []}", "typo.yaml")
        self.write("broken.yaml", "kind: [")
        return f"""
            targets: [ !ref check ]
            ---
            {{kind: Assert.Manifest, metadata: {{name: check}}, source: {source}, expect: {expect}}}
            """

    def test_right_expectations(self):
        for source, expect in [
            ("clean.yaml", "{errors: []}"),
            ("warns.yaml", "{warnings: [{code: UNUSED_DECLARATION, message: spare}]}"),
            ("typo.yaml", "{errors: [{code: UNRESOLVED_REFERENCE, message: greet, fix: greets}]}"),
            ("absent.yaml", "{loadError: absent.yaml}"),
        ]:
            with self.subTest(expect):
                self.assertEqual(self.passes(self.manifest(source, expect)).stdout, "")

    def test_wrong_expectations(self):
        for source, expect in [
            ("clean.yaml", "{errors: [{code: UNRESOLVED_REFERENCE}]}"),
            ("clean.yaml", "{warnings: [{code: UNUSED_DECLARATION}]}"),
            ("clean.yaml", "{loadError: clean.yaml}"),
            ("warns.yaml", "{errors: [{code: UNUSED_DECLARATION}]}"),
            ("warns.yaml", "{warnings: [{code: UNUSED_DECLARATION, fix: ''}]}"),
            ("typo.yaml", "{errors: []}"),
            ("typo.yaml", "{errors: [{code: CEL_UNKNOWN_FIELD}]}"),
            ("typo.yaml", "{errors: [{code: UNRESOLVED_REFERENCE, message: farewell}]}"),
            ("typo.yaml", "{errors: [{code: UNRESOLVED_REFERENCE, fix: farewell}]}"),
            ("broken.yaml", "{errors: []}"),
            ("absent.yaml", "{}"),
            ("absent.yaml", "{loadError: something else}"),
        ]:
            with self.subTest(source=source, expect=expect):
                self.fails(self.manifest(source, expect), FAILED, f"{source} gives")


class ModuleContext(AppTest):
    def run_with(self, fields):
        self.write("lib/telo.yaml", """
            kind: Telo.Library
            metadata: {name: Lib}
            variables: {size: {type: integer}}
            secrets: {token: {type: string}}
            """)
        return self.ebb("run", self.write("telo.yaml", f"""
            kind: Telo.Application
            metadata: {{name: App}}
            variables: {{own: {{env: OWN, type: string, default: mine}}}}
            imports:
              Assert: ebb:assert
              Lib: {{source: ./lib, variables: {{size: 3}}, secrets: {{token: opensesame}}}}
            targets: [ !ref check ]
            ---
            {{kind: Assert.ModuleContext, metadata: {{name: check}}, {fields}}}
            """))

    def test_right_expectation(self):
        done = self.run_with(
            "variables: {own: mine}, resources: {Lib: {variables: {size: 3}, secrets: {token: opensesame}}}")
        self.assertEqual(done.returncode, 0, done.stderr)

    def test_wrong_expectations(self):
        for fields, phrase in [
            ("variables: {own: yours}", 'variables.own: expected "yours", got "mine"'),
            ("secrets: {absent: x}", "secrets.absent: value mismatch"),
            ("resources: {Lib: {variables: {size: 4}}}", "resources.Lib.variables.size: expected 4, got 3"),
            ("resources: {Lib: {secrets: {token: guess}}}", "resources.Lib.secrets.token: value mismatch"),
            ("resources: {Other: {}}", "no import 'Other'"),
        ]:
            with self.subTest(fields):
                done = self.run_with(fields)
                self.assertEqual(done.returncode, 1)
                self.assertIn(phrase, done.stderr)
                self.assertNotIn("opensesame", done.stderr)


if __name__ == "__main__":
    unittest.main()

import json
import unittest

from ebb_apps import AppTest, log_records
from ebb_support import skip_without_node

COLLECT = "{ name: read, invoke: { kind: Stream.Collect }, inputs: { input: !cel steps.script.result } }"


def script(code):
    return f"{{ name: script, invoke: {{ kind: JavaScript.Script, code: {json.dumps(code)} }} }}"


class Errors(AppTest):
    def errors_of(self, *attempts):
        """Each attempt is the text of some steps, which must fail."""
        show = "{ name: show, invoke: !ref Console.writeLine, inputs: { output: !cel json(error) } }"
        guards = (f"{{ name: guard, try: [{steps}], catch: [{show}] }}" for steps in attempts)
        targets = "".join(f"  - invoke: {{ kind: Run.Sequence, steps: [{guard}] }}\n" for guard in guards)
        errors = [json.loads(line) for line in self.passes(f"targets:\n{targets}").stdout.splitlines()]
        self.assertEqual(len(errors), len(attempts))
        return errors

    def assert_errors(self, cases):
        """`cases` has the code and the message for each body of `main`."""
        errors = self.errors_of(*(script(f"async function main() {{ {body} }}") for body in cases))
        self.assertEqual({body: (error["code"], error["message"]) for body, error in zip(cases, errors)}, cases)

    def test_only_an_invoke_error_keeps_its_code(self):
        self.assert_errors({
            "throw new InvokeError('MINE', 'no')": ("MINE", "no"),
            "throw new (class Declined extends InvokeError {})('SUB', 'no')": ("SUB", "no"),
            "throw new (class InvokeError extends Error { code = 'COPY' })('no')": ("COPY", "no"),
            "throw Object.assign(new Error('no'), { code: 'ENOENT' })": ("INTERNAL_ERROR", "no"),
            "throw 'text'": ("INTERNAL_ERROR", "text"),
            "throw { status: 404, key: 'secret' }":
                ("INTERNAL_ERROR", "an object without a message was thrown, with the fields status, key"),
            "throw Object.create(null)": ("INTERNAL_ERROR", "an object without a message was thrown"),
            "throw null": ("INTERNAL_ERROR", "null"),
            "throw { get message() { throw 1 } }": ("INTERNAL_ERROR", "the exception cannot be read"),
            "const e = new Error('loop'); throw (e.cause = e)": ("INTERNAL_ERROR", "loop"),
            "throw new Error('half \\ud83c')": ("INTERNAL_ERROR", "half \ufffd"),
        })

    def test_its_data_is_a_value_and_data_that_is_none_does_not_hide_the_error(self):
        good, bad = self.errors_of(script("function main() { throw new InvokeError('A', 'no', { left: 2n }) }"),
                                   script("function main() { throw new InvokeError('B', 'no', { main }) }"))
        self.assertEqual(good["data"], {"left": 2})
        self.assertEqual(bad["code"], "B")
        self.assertIn("its data has a function at .main", bad["message"])

    def test_a_result_that_is_no_value_says_which_part(self):
        cases = {
            "return { a: [1, { f() {} }] }": "has a function at .a[1].f",
            "const a = {}; a.b = { a }; return a": "has a cycle at .b.a",
            "return Symbol()": "is a symbol",
            "return [2n ** 63n]": "has an integer of more than 64 bits at [0]",
            "return { late: Promise.resolve() }": "has a promise that was not awaited at .late",
            "return new Date(8e15)": "is a date outside the years 1 to 9999",
        }
        self.assert_errors({body: ("INTERNAL_ERROR", f"the result {fault}, which a manifest has no value for")
                            for body, fault in cases.items()})

    def test_a_result_past_a_limit_is_refused(self):
        self.assert_errors({
            "let a = []; for (let i = 0; i < 1e5; i++) a = [a]; return a":
                ("INTERNAL_ERROR", "the result nests more than 100 deep"),
            "let a = 'x'.repeat(1e5); for (let i = 0; i < 60; i++) a = [a, a]; return a":
                ("INTERNAL_ERROR", "the result is larger than 256 MiB"),
        })

    def test_a_main_that_is_no_function(self):
        [error] = self.errors_of(script("const main = 1"))
        self.assertIn("must define a function main(input)", error["message"])

    def test_a_streams_error_reaches_its_reader(self):
        failing = script("function* main() { yield 1; throw new InvokeError('DRY', 'no more', { after: 1 }) }")
        catching = ("async function main({ input }) { try { for await (const _ of input); } catch (e) {"
                    " throw new InvokeError('SEEN', `${e instanceof InvokeError} ${e.code} ${e.data.after}`) } }")
        reader = (f"{{ name: read, invoke: {{ kind: JavaScript.Script, code: {json.dumps(catching)} }},"
                  " inputs: { input: !cel steps.script.result } }")
        absent = script("const main = () => require('fs').createReadStream('absent')")
        in_ebb, in_script, of_file = self.errors_of(
            f"{failing}, {COLLECT}", f"{failing}, {reader}", f"{absent}, {COLLECT}")
        self.assertEqual((in_ebb["code"], in_ebb["data"]), ("DRY", {"after": 1}))
        self.assertEqual(in_script["message"], "true DRY 1")
        self.assertIn("ENOENT", of_file["message"])


class Lines(AppTest):
    def app(self, *lines):
        """The first line of the code is line 9 of the file."""
        code = "".join(f"        {line}\n" for line in lines)
        return f"targets:\n  - name: script\n    invoke:\n      kind: JavaScript.Script\n      code: |\n{code}"

    def test_an_exception_shows_the_innermost_line_of_the_script(self):
        self.fails(self.app("function parse(text) {", "  return JSON.parse(text);", "}",
                            "const main = async () => parse(await '{');"),
                   "telo.yaml:10: return JSON.parse(text);")

    def test_a_syntax_error_stops_the_start(self):
        self.fails(self.app("function main() {", "  return 1 +;", "}"), "Unexpected token ';'",
                   "telo.yaml:10: return 1 +;")

    def test_code_that_cannot_have_a_main_stops_the_start(self):
        for code, hint in [("function handler() {}", "top level"), ("exports.main = () => 1;", "its exports")]:
            app = self.app("console.log('it ran');", code)
            with self.subTest(code):
                self.assertEqual(self.fails(app, "must define a function main(input)", hint).stdout, "")

    def test_any_other_missing_main_has_a_line(self):
        self.fails(self.app("const one = 1;", "module.exports = { main: () => one };"),
                   "nothing reads its exports", "telo.yaml:10: module.exports")

    def test_the_syntax_of_a_module_gets_a_hint(self):
        for code, hint in [("import fs from 'node:fs';", "use require()"), ("export const a = 1;", "exports nothing"),
                           ("const fs = await import('node:fs');", "move that into main"),
                           ("console.log(await 1);", "move that into main")]:
            with self.subTest(code):
                self.fails(self.app("function main() {}", code), hint, f"telo.yaml:10: {code}")

    def test_a_stray_bracket_is_a_syntax_error(self):
        self.fails(self.app("function main() {}", "}; () => {"), "Unexpected token '}'", "telo.yaml:10: };")

    def test_a_stack_that_a_message_quotes_is_not_its_place(self):
        self.fails(self.app("function main() {", r"  throw new Error('no\n    at f (/else/where.js:1:1)');", "}"),
                   "telo.yaml:10: throw")

    def test_an_error_inside_a_package_shows_the_line_that_called_it(self):
        self.write("node_modules/deep/index.js",
                   "exports.dive = async (n) => { await 0; if (!n) throw Error('sunk'); await exports.dive(n - 1) }")
        self.fails(self.app("async function main() {", "  await require('deep').dive(20);", "}"),
                   "sunk", "telo.yaml:10: await")

    def test_an_error_in_a_file_of_the_users_shows_that_file(self):
        self.write("my helpers (new)/price.mjs", "export function price() {\n  throw new Error('no price');\n}\n")
        self.fails(self.app("const main = async () => (await import('./my helpers (new)/price.mjs')).price();"),
                   "no price", "price.mjs:2")

    def test_an_error_in_a_stream_shows_the_generators_line(self):
        self.fails(self.app("async function* main() {", "  throw new Error('dry');", "}") + f"  - {COLLECT}\n",
                   "telo.yaml:10: throw")

    def test_an_unhandled_rejection_is_logged_with_its_line_and_the_call_goes_on(self):
        done = self.passes(self.app("async function main() {", "  Promise.reject(new Error('forgotten'));",
                                    "  await new Promise(setImmediate);", "}"))
        [record] = [record for record in log_records(done.stderr) if "forgotten" in record["msg"]]
        self.assertEqual(record["level"], "ERROR")
        self.assertIn("line 2 of the script", record["msg"])

    def test_an_uncaught_exception_is_logged_with_its_line_and_fails_the_call(self):
        self.fails(self.app("const main = () => new Promise(() => {",
                            "  setImmediate(() => { throw new Error('loose'); });", "});"),
                   "loose (line 2 of the script)")


skip_without_node()
unittest.main()

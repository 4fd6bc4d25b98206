"""Scripts that fail, print or never end."""
import textwrap
import unittest

from ebb_support import EbbTest

# The script's first line is the manifest's ninth.
MANIFEST = """\
kind: Telo.Application
metadata: { name: Failures }
imports: { Console: "ebb:console", Run: "ebb:run", Starlark: "ebb:starlark", Stream: "ebb:stream" }
targets: [!ref main]
---
kind: Starlark.Script
metadata: { name: script }
code: |
%s
---
kind: Run.Sequence
metadata: { name: main }
steps:
%s
"""

ONE_CALL = "- { name: call, invoke: !ref script }"

FAILURE_THEN_SUCCESS = """\
- name: first
  try: [{ name: bad, invoke: !ref script, inputs: { bad: true }, timeout: 500 }]
  catch: [{ name: code, invoke: !ref Console.writeLine, inputs: { output: !cel error.code } }]
- { name: good, invoke: !ref script, inputs: { bad: false } }
- { name: show, invoke: !ref Console.writeLine, inputs: { output: !cel steps.good.result } }
"""


class Failures(EbbTest):
    def run_script(self, code, steps=ONE_CALL):
        manifest = MANIFEST % (textwrap.indent(textwrap.dedent(code), "  "), steps)
        return self.ebb("run", self.write("telo.yaml", manifest), env={"EBB_LEDGER": "memory"})

    def assert_fails(self, code, *parts, steps=ONE_CALL):
        ran = self.run_script(code, steps)
        self.assertNotEqual(ran.returncode, 0)
        for part in parts:
            self.assertIn(part, ran.stderr)

    def test_code_that_cannot_be_compiled_shows_its_line(self):
        self.assert_fails("x = 1\ndef run(input)\n  pass", "want ':'", "telo.yaml:1")
        self.assert_fails("def run(input):\n  return open('file')", "undefined: open", "telo.yaml:10")

    def test_an_error_shows_the_innermost_line(self):
        self.assert_fails("def check():\n  fail('too dear')\ndef run(input):\n  check()", "too dear", "telo.yaml:10")

    def test_a_script_needs_run(self):
        self.assert_fails("def main(input): pass", "must define a function `run(input)`")

    def test_a_script_loads_nothing(self):
        self.write("other.star", "x = 1")
        self.assert_fails("load('other.star', 'x')\ndef run(input): pass", "no load()", "telo.yaml:9")

    def test_no_call_can_change_what_the_next_one_sees(self):
        self.assert_fails("SEEN = []\ndef run(input):\n  SEEN.append(1)", "frozen", "telo.yaml:11")

    def test_a_result_that_a_manifest_cannot_hold(self):
        for body, cause in {
            "return 1 << 64": "more than 64 bits",
            "return {1: 2}": "keys are text",
            "return run": "no value for a function",
            "x = []\n  x.append({'x': (x,)})\n  return x": "a cycle",
            "x = []\n  for _ in range(100000): x = [x]\n  return x": "more than 100 levels",
        }.items():
            with self.subTest(cause):
                self.assert_fails(f"def run(input):\n  {body}", cause, "telo.yaml:9")

    def test_a_stream_is_refused(self):
        self.assert_fails("def run(input): pass", "cannot read a stream", steps="""\
- { name: source, invoke: { kind: Stream.Of, items: [1] } }
- { name: call, invoke: !ref script, inputs: { stream: !cel steps.source.result.output } }""")

    def test_print_goes_to_the_log(self):
        ran = self.run_script("def run(input):\n  print('two', 'lines\\n')")
        self.assertEqual((ran.returncode, ran.stdout), (0, ""))
        self.assertIn('"msg":"two lines\\n"', ran.stderr)

    def test_the_host_goes_on_after_a_script_that_it_had_to_stop(self):
        for statement, code in {
            "[0 for _ in range(1 << 60) if False]": "ERR_STEP_TIMEOUT",
            "list(range(1 << 60))": "INTERNAL_ERROR",
        }.items():
            with self.subTest(statement):
                ran = self.run_script(f"""\
                    print("compiled")
                    def run(input):
                        if input["bad"]:
                            {statement}
                        return "served"
                    """, FAILURE_THEN_SUCCESS)
                self.assertEqual(ran.stdout.split(), [code, "served"], ran.stderr)
                self.assertEqual(ran.stderr.count("compiled"), 1)


if __name__ == "__main__":
    unittest.main()

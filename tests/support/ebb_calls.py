"""Calls a kind of `fs` or `shell`, alone or as the change of an action, and gives its result or its error."""
import base64
import json

from ebb_support import EbbTest

SECRET = "open-sesame"
APPLICATION = """\
kind: Telo.Application
metadata: { name: Calls }
logging: { level: debug }
imports: { Fs: "ebb:fs", Shell: "ebb:shell", Effect: "ebb:effect", Run: "ebb:run", Console: "ebb:console",
  Stream: "ebb:stream", Timer: "ebb:timer" }
secrets: { key: { env: KEY, type: string, default: %(secret)s } }
targets: [!ref main]
---
kind: Run.Sequence
metadata: { name: main }
steps:
  - name: attempt
    try: [%(steps)s]
    catch: [{ name: failed, value: !cel error }]
  - name: print
    invoke: !ref Console.writeLine
    inputs: { output: !cel "base64Encode(json(has(steps.failed) ? steps.failed.result : steps.last.result))" }
"""


def step(target, inputs, name="last", fields=""):
    """`inputs` is YAML text, or a dict."""
    text = inputs if isinstance(inputs, str) else json.dumps(inputs, ensure_ascii=False)
    return f"{{ name: {name}, invoke: {target}, inputs: {text}, {fields} }}"


class CallTest(EbbTest):
    def manifest(self, *steps):
        return self.write("telo.yaml", APPLICATION % {"secret": SECRET, "steps": ", ".join(steps)})

    def outcome(self, *steps):
        """The result of the step named `last`, or the error. `self.log` is then the log."""
        done = self.ebb("run", self.manifest(*steps), env={"EBB_LEDGER": "memory"})
        self.assertEqual(done.returncode, 0, done.stderr)
        self.log = done.stderr
        return json.loads(base64.b64decode(done.stdout))

    def code_of_change(self, *steps):
        execute = f"{{ invoke: {{ kind: Run.Sequence, steps: [{', '.join(steps)}] }} }}"
        return self.outcome(step(f"{{ kind: Effect.Action, id: test, execute: {execute} }}", {})).get("code")

    def assert_error(self, error, code, *phrases):
        self.assertEqual(error.get("code"), code, error)
        for phrase in phrases:
            self.assertIn(phrase, error["message"])

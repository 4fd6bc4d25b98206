"""Runs a Python controller under the real `ebb`, as the kind of a manifest's one resource."""
import base64
import json
import sys
import textwrap
from pathlib import Path

SDK = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(SDK.parents[1] / "tests" / "support"))

from ebb_support import EbbTest  # noqa: E402

MANIFEST = """\
kind: Telo.Application
metadata: { name: Subject }
imports: { Console: "ebb:console", Effect: "ebb:effect", Run: "ebb:run" }
targets: [!ref main]
---
kind: Telo.Definition
metadata: { name: Subject }
capability: Telo.Invocable
controllers: ["pkg:telo/local/URL"]
schema:
  type: object
  properties:
    echo:
      x-telo-ref: { kind: Telo.Executable, use: call }
      x-telo-provides-zone: true
---
{ kind: Run.Value, metadata: { name: echo }, value: !cel inputs }
---
{ kind: Self.Subject, metadata: { name: subject }, echo: !ref echo }
---
kind: Run.Sequence
metadata: { name: main }
steps:
  - name: call
    invoke: CALLEE
    inputs: INPUTS
    timeout: TIMEOUT
  - name: show  # in Base64, which the console's markup leaves alone
    invoke: !ref Console.writeLine
    inputs: { output: !cel "base64Encode(json(steps.call.result))" }
"""

# A module that has `invoke(inputs)`, with `config` and `ctx` as globals, becomes a controller by this.
ADAPTER = """
class Controller:
    def __init__(self, *given):
        globals().update(zip(("config", "ctx"), given))
        self.invoke = invoke
"""


class ControllerTest(EbbTest):
    def controller(self, source, name="app/subject.py"):
        return self.write(name, textwrap.dedent(source) + ADAPTER)

    def run_app(self, url="python?path=./subject.py", inputs="{}", timeout=60_000, env=None, callee="!ref subject"):
        manifest = MANIFEST
        for name, text in {"URL": url, "INPUTS": inputs, "TIMEOUT": timeout, "CALLEE": callee}.items():
            manifest = manifest.replace(name, str(text))
        environment = {"EBB_LEDGER": "memory", "EBB_PYTHON": sys.executable, "PYTHONPATH": "", **(env or {})}
        return self.ebb("run", self.write("app/telo.yaml", manifest), env=environment)

    def result(self, **options):
        ran = self.run_app(**options)
        self.assertEqual(ran.returncode, 0, ran.stderr)
        return json.loads(base64.b64decode(ran.stdout))

    def assert_fails(self, *parts, **options):
        ran = self.run_app(**options)
        self.assertNotEqual(ran.returncode, 0, ran.stdout)
        for part in parts:
            self.assertIn(part, ran.stderr)
        return ran

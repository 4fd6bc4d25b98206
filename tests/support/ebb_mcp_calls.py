"""Runs a few steps against one MCP client, and gives what each returned or threw."""
import json

from ebb_support import EbbTest

APPLICATION = """\
kind: Telo.Application
metadata: { name: Calls }
imports: { Mcp: "ebb:mcp-client", Run: "ebb:run", Console: "ebb:console", Effect: "ebb:effect" }
targets: [!ref main]
---
{ metadata: { name: client }, %(client)s }
---
{ kind: Mcp.ToolsCall, metadata: { name: call }, client: !ref client }
---
{ kind: Mcp.ToolsList, metadata: { name: list }, client: !ref client }
---
{ kind: Run.Sequence, metadata: { name: main }, steps: [%(steps)s] }
"""
ATTEMPT = """\
{ name: attempt%(n)d,
  try: [{ name: step%(n)d, %(step)s },
        { name: good%(n)d, invoke: !ref Console.writeLine, inputs: { output: !cel "json(steps.step%(n)d.result)" } }],
  catch: [{ name: bad%(n)d, invoke: !ref Console.writeLine, inputs: { output: !cel "json(error)" } }] }"""
LIST = "invoke: !ref list, inputs: {}"


def stdio(command, *args, fields=""):
    return f"kind: Mcp.StdioClient, command: {json.dumps(command)}, args: {json.dumps([*map(str, args)])}, {fields}"


def http(url, fields=""):
    return f"kind: Mcp.HttpClient, url: {json.dumps(url)}, {fields}"


def call(tool, fields="", **arguments):
    inputs = json.dumps({"name": tool, "arguments": arguments}, ensure_ascii=False)
    return f"invoke: !ref call, inputs: {inputs}, {fields}"


def change(execute):
    return f"invoke: {{ kind: Effect.Action, id: $ID, execute: {{ {execute} }} }}"


def text_of(result):
    return result["content"][0]["text"]


class CallsTest(EbbTest):
    def run_steps(self, client, *steps, resources=""):
        attempts = ", ".join(ATTEMPT % {"n": n, "step": step.rstrip(", ").replace("$ID", f"change{n}")}
                             for n, step in enumerate(steps))
        manifest = self.write("telo.yaml", APPLICATION % {"client": client, "steps": attempts} + resources)
        done = self.ebb("run", manifest, env={"EBB_LEDGER": "memory"})
        self.log = done.stderr
        return done

    def outcomes(self, client, *steps, **options):
        done = self.run_steps(client, *steps, **options)
        self.assertEqual(done.returncode, 0, done.stderr)
        return [json.loads(line) for line in done.stdout.splitlines()]

    def codes(self, client, *steps, **options):
        """None for a step that returned."""
        return [outcome.get("code") for outcome in self.outcomes(client, *steps, **options)]

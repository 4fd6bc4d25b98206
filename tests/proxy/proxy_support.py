"""A client of `ebb mcp` that shows each line as it was written."""
import itertools
import json
import queue
import subprocess
import sys
import threading
from pathlib import Path

from ebb_support import EBB, PATIENCE, EbbTest, wait_for

HERE = Path(__file__).resolve().parent
SERVER = [sys.executable, str(HERE / "notes_server.py")]
RECIPE = HERE / "notes.yaml"


def meta(revision="2026-07-28"):
    return {"io.modelcontextprotocol/protocolVersion": revision,
            "io.modelcontextprotocol/clientCapabilities": {}}


def text_of(result):
    return "\n".join(block["text"] for block in result["content"])


def statuses(result):
    return [change["status"] for change in result["structuredContent"]["changes"]]


class Client:
    def __init__(self, arguments, folder, env):
        self.log_file = folder / "log"
        with open(self.log_file, "a") as log:
            self.process = subprocess.Popen([EBB, "mcp", *map(str, arguments)], cwd=folder, env=env, text=True,
                                            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log)
        self.ids, self.lines, self.answers = itertools.count(1), queue.Queue(), {}
        threading.Thread(target=self.read, daemon=True).start()

    def read(self):
        with self.process.stdout:
            for line in self.process.stdout:
                self.lines.put(line.rstrip("\n"))
        self.lines.put(None)

    def send_line(self, line):
        print(line, file=self.process.stdin, flush=True)

    def next_line(self):
        line = self.lines.get(timeout=PATIENCE)
        assert line is not None, self.log_file.read_text()
        return line

    def notify(self, method, **params):
        self.send_line(json.dumps({"jsonrpc": "2.0", "method": method, "params": params}))

    def begin(self, method, **params):
        number = next(self.ids)
        self.send_line(json.dumps({"jsonrpc": "2.0", "id": number, "method": method, "params": params}))
        return number

    def answer(self, number):
        while number not in self.answers:
            message = json.loads(self.next_line())
            self.answers[message.get("id")] = message
        return self.answers[number]

    def ask(self, method, **params):
        return self.answer(self.begin(method, **params))

    def greet(self):
        self.ask("initialize", protocolVersion="2025-11-25", capabilities={},
                 clientInfo={"name": "test", "version": "1"})
        self.notify("notifications/initialized")
        return self

    def begin_call(self, tool, **arguments):
        return self.begin("tools/call", name=tool, arguments=arguments)

    def call(self, tool, **arguments):
        return self.answer(self.begin_call(tool, **arguments))["result"]

    def close(self):
        self.process.stdin.close()
        return self.process.wait(PATIENCE)

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process.stdin.close()


class ProxyTest(EbbTest):
    ledger = "ledger.db"

    def launch(self, *arguments, env=None):
        client = Client(arguments, self.folder, env)
        self.addCleanup(client.kill)
        return client

    def proxy(self, *options, recipe=RECIPE, name="notes"):
        recipes = ["--recipes", recipe] if recipe else []
        return self.launch("--ledger", self.ledger, "--name", name, *recipes, *options, "--", *SERVER).greet()

    def recipe_with(self, old, new):
        self.assertIn(old, RECIPE.read_text())
        return self.write("recipe.yaml", RECIPE.read_text().replace(old, new))

    def notes(self):
        return {path.name: path.read_text() for path in (self.folder / "notes").iterdir()}

    def heard(self):
        path = self.folder / "heard"
        return path.read_text().split("\n")[:-1] if path.exists() else []

    def calls_of(self, tool):
        messages = map(json.loads, self.heard())
        return [message for message in messages if message.get("params", {}).get("name") == tool]

    def wait_for_call(self, tool, count=1):
        wait_for(lambda: len(self.calls_of(tool)) >= count, f"a call of {tool}")

    def effects(self, *arguments):
        result = self.ebb("effects", *arguments, "--ledger", self.ledger, "--json")
        self.assertEqual(result.returncode, 0, result.stderr)
        return json.loads(result.stdout)

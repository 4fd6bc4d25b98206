"""A stand-in for OpenAI's API, and applications whose models are behind it."""
import base64
import contextlib
import http.server
import json
import textwrap
import threading

from ebb_support import PATIENCE, EbbTest

KEY = "sk-test-0123456789abcdef"
USAGE = {"prompt_tokens": 5, "completion_tokens": 2, "total_tokens": 7}
HANG = "hang"
IMPORTS = 'Ai: "ebb:ai", OpenAi: "ebb:ai-openai"'
MODEL = f"{{ kind: OpenAi.OpenaiModel, metadata: {{ name: model }}, model: small, apiKey: {KEY} }}"


def says(text, finish="stop"):
    return {"content": text, "finish": finish}


def wants(*calls):
    """Each call is a tool's name and its arguments, as data or as the text to send."""
    return {"finish": "tool_calls", "content": None, "tool_calls": [
        {"id": f"call_{index}", "type": "function",
         "function": {"name": name, "arguments": given if isinstance(given, str) else json.dumps(given)}}
        for index, (name, given) in enumerate(calls)]}


def chunk(delta, finish=None):
    return {"object": "chat.completion.chunk", "choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}


def events(*items):
    """A raw answer with one event for each item."""
    text = "".join(f"data: {item if isinstance(item, str) else json.dumps(item)}\n\n" for item in items)
    return 200, "text/event-stream", text.encode()


def as_json(body, status=200):
    return status, "application/json", json.dumps(body).encode()


def whole(turn):
    message = {"role": "assistant", "refusal": None, **{key: turn[key] for key in turn if key != "finish"}}
    return as_json({"object": "chat.completion", "usage": USAGE,
                    "choices": [{"index": 0, "message": message, "finish_reason": turn["finish"]}]})


def in_chunks(turn):
    """Text comes three letters at a time, and the arguments of all calls by turns."""
    text, calls = turn["content"] or "", turn.get("tool_calls", [])
    deltas = [{"role": "assistant", "content": ""}] + [{"content": text[at:at + 3]} for at in range(0, len(text), 3)]
    deltas += [{"tool_calls": [{**call, "index": index, "function": {**call["function"], "arguments": ""}}]}
               for index, call in enumerate(calls)]
    for half in (slice(None, 4), slice(4, None)):
        deltas += [{"tool_calls": [{"index": index, "function": {"arguments": call["function"]["arguments"][half]}}]}
                   for index, call in enumerate(calls)]
    return events(*map(chunk, deltas), chunk({}, turn["finish"]), {"choices": [], "usage": USAGE}, "[DONE]")


class Models(http.server.ThreadingHTTPServer):
    """Answers each request with the next of `script`: a turn, (status, type, bytes), or HANG."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), ModelRequest)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.script, self.requests = [], []
        self.abandoned = threading.Event()

    @classmethod
    def start_for(cls, test):
        models = cls()
        threading.Thread(target=models.serve_forever, args=[0.01], daemon=True).start()
        test.addCleanup(models.server_close)
        test.addCleanup(models.shutdown)
        return models

    @property
    def bodies(self):
        return [json.loads(request["body"]) for request in self.requests]

    @property
    def tool_results(self):
        """What the model was last told of its tools."""
        messages = json.loads(self.requests[-1]["body"])["messages"]
        return [message["content"] for message in messages if message["role"] == "tool"]


class ModelRequest(http.server.BaseHTTPRequestHandler):
    def answer(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        step = self.server.script.pop(0) if self.server.script else as_json({"error": "one request too many"}, 500)
        self.server.requests.append({"path": self.path, "headers": self.headers, "body": body})
        with contextlib.suppress(OSError):  # the caller may have given up
            if step == HANG:
                self.connection.settimeout(PATIENCE)
                self.rfile.read(1)
                self.server.abandoned.set()
                return
            if isinstance(step, dict):
                step = in_chunks(step) if json.loads(body).get("stream") else whole(step)
            self.send_response(step[0])
            self.send_header("content-type", step[1])
            self.end_headers()
            self.wfile.write(step[2])

    do_GET = do_POST = answer

    def log_message(self, *_):
        pass


APPLICATION = """\
kind: Telo.Application
metadata: { name: Asks }
imports: { %s, AiMcp: "ebb:ai-mcp", Mcp: "ebb:mcp-client", Run: "ebb:run", Stream: "ebb:stream",
  Console: "ebb:console", Http: "ebb:http-client" }
targets: [!ref main]
---
kind: Run.Sequence
metadata: { name: main }
steps:
  - name: attempt
    try:
      - { name: call, invoke: %s, inputs: %s, %s }
      - name: streamed
        if: !cel "has(dyn(steps.call.result).output)"
        then:
          - { name: read, invoke: { kind: Stream.Collect }, inputs: { input: !cel "dyn(steps.call.result).output" } }
          - { name: outcome, value: !cel steps.read.result.items }
        else: [{ name: outcome, value: !cel steps.call.result }]
    catch: [{ name: outcome, value: !cel error }]
  - name: print
    invoke: { kind: Console.WriteLine }
    inputs: { output: !cel "base64Encode(json(steps.outcome.result))" }  # or braces would be read as styles
"""


class ModelTest(EbbTest):
    resources = (MODEL,)

    def setUp(self):
        super().setUp()
        self.models = Models.start_for(self)

    def write_app(self, target, inputs="{ prompt: hi }", resources=(), step=""):
        main = APPLICATION % (IMPORTS, target, inputs, step)
        return self.write("telo.yaml", "\n---\n".join([main, *map(textwrap.dedent, [*self.resources, *resources])]))

    def outcome(self, target, *script, env=None, **options):
        """What a call of `target` gives: its result, the items of its stream, or its error."""
        self.models.script, self.models.requests = list(script), []
        done = self.ebb("run", self.write_app(target, **options),
                        env={"OPENAI_BASE_URL": self.models.url, **(env or {})})
        self.assertEqual(done.returncode, 0, done.stderr)
        self.log = done.stderr
        return json.loads(base64.b64decode(done.stdout))

"""Runs a few steps as one change, against a partner whose answers a test scripts by path."""
import contextlib
import http.server
import json
import threading
import time

from ebb_support import PATIENCE, EbbTest

UNKNOWN = "EFFECT_OUTCOME_AMBIGUOUS"
REFUSED = "EFFECT_REFUSED"
STATUS = "ERR_HTTP_STATUS"
HANG = "hang"
THROW = "{ name: stop, throw: { code: MINE } }"
FAULT = '{ name: fault, value: !cel "1 / 0" }'
APPLICATION = """\
kind: Telo.Application
metadata: { name: Changes }
logging: { level: error }
imports: { Effect: "ebb:effect", Http: "ebb:http-client", Run: "ebb:run", Console: "ebb:console",
  Timer: "ebb:timer", Cache: "ebb:cache", CacheMemory: "ebb:cache-memory", Sql: "ebb:sql", SQLite: "ebb:sqlite",
  Postgres: "ebb:postgres", Lease: "ebb:lease", Once: "ebb:idempotency", KvSql: "ebb:kv-store-sql",
  Local: "ebb:durable-local", Journal: "ebb:durable-journal-file", Repo: "ebb:sql-repository",
  RecordStream: "ebb:record-stream", Stream: "ebb:stream", JavaScript: "ebb:javascript",
  RateLimit: "ebb:rate-limit" }
secrets: { key: { env: KEY, type: string, default: open-sesame } }
targets: [!ref main]
---
{ kind: Http.Request, metadata: { name: send }, client: { kind: Http.Client, baseUrl: "%(url)s" } }
---
kind: Run.Sequence
metadata: { name: main }
steps:
  - name: attempt
    try: [%(steps)s]
    catch: [{ name: failed, value: !cel error }]
  - name: print
    invoke: !ref Console.writeLine
    inputs: { output: !cel "has(steps.failed) ? json(steps.failed.result) : '{}'" }
"""


def call(method, path, fields="", target="!ref send"):
    """A step that sends one request."""
    return f"{{ name: {path}, invoke: {target}, inputs: {{ method: {method}, url: /{path} }}, {fields} }}"


def attempt(body, catch=None, finally_=None, name="guard"):
    handlers = "".join(f", {key}: [{steps}]" for key, steps in (("catch", catch), ("finally", finally_)) if steps)
    return f"{{ name: {name}, try: [{body}]{handlers} }}"


def swallow(body):
    return attempt(body, catch="{ name: ignored, value: 0 }", name="swallow")


def sequence(*steps, fields=""):
    return f"{{ kind: Run.Sequence, steps: [{', '.join(steps)}], {fields} }}"


class Partner(http.server.ThreadingHTTPServer):
    """Plays `script[path]`, whose last answer repeats: a status, HANG, (status, headers, body), or a function
    that gives one of those."""

    request_queue_size = 1024

    def __init__(self):
        super().__init__(("127.0.0.1", 0), PartnerRequest)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script, self.requests = {}, []

    @property
    def paths(self):
        return [request["path"] for request in self.requests]


class PartnerRequest(http.server.BaseHTTPRequestHandler):
    def answer(self):
        path = self.path[1:]
        self.server.requests.append({
            "method": self.command, "path": path, "headers": self.headers, "at": time.time(),
            "body": self.rfile.read(int(self.headers.get("content-length", 0)))})
        script = self.server.script.get(path, [200])
        step = script.pop(0) if len(script) > 1 else script[0]
        step = step() if callable(step) else step
        with contextlib.suppress(OSError):  # the caller may have given up
            if step == HANG:
                self.connection.settimeout(PATIENCE)
                self.rfile.read(1)
                return
            status, headers, body = (step, {}, b"") if isinstance(step, int) else step
            self.send_response(status)
            for name, value in {"Content-Length": len(body), **headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    do_GET = do_HEAD = do_OPTIONS = do_POST = do_PUT = do_DELETE = answer

    def log_message(self, *_):
        pass


class ChangeTest(EbbTest):
    resources = ()

    def setUp(self):
        super().setUp()
        self.partner = self.start_partner()

    def start_partner(self):
        partner = Partner()
        threading.Thread(target=partner.serve_forever, args=[0.01], daemon=True).start()
        self.addCleanup(partner.server_close)
        self.addCleanup(partner.shutdown)
        return partner

    def request_with(self, fields, client=""):
        """A target for call()."""
        return (f'{{ kind: Http.Request, client: {{ kind: Http.Client, baseUrl: "{self.partner.url}", {client} }}, '
                f"{fields} }}")

    def error_of(self, *steps, resources=(), **script):
        """The error that the steps end in, or an empty one."""
        self.partner.script = {path: list(answers) for path, answers in script.items()}
        self.partner.requests.clear()
        main = APPLICATION % {"url": self.partner.url, "steps": ", ".join(steps)}
        manifest = self.write("telo.yaml", "\n---\n".join([main, *self.resources, *resources]))
        done = self.ebb("run", manifest, env={"EBB_LEDGER": "memory"})
        self.assertEqual(done.returncode, 0, done.stderr)
        return json.loads(done.stdout.splitlines()[-1])

    def error_of_change(self, *steps, change="", body="", **options):
        execute = f"{{ invoke: {sequence(*steps, fields=body)}, {change} }}"
        action = f"{{ kind: Effect.Action, id: test, execute: {execute} }}"
        return self.error_of(f"{{ name: act, invoke: {action} }}", **options)

    def code_of_change(self, *steps, **options):
        return self.error_of_change(*steps, **options).get("code")

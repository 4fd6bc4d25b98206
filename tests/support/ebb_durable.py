"""An application around one workflow, and a partner that records what the workflow does to it."""
import collections
import http.server
import json
import sqlite3
import textwrap
import threading
from contextlib import closing

from ebb_postgres import fresh_database, psql
from ebb_support import EbbTest, PATIENCE, wait_for

APPLICATION = """\
kind: Telo.Application
metadata: { name: Runs }
imports: { Durable: "ebb:durable", Local: "ebb:durable-local", Files: "ebb:durable-journal-file",
  Tables: "ebb:durable-journal-postgres", Postgres: "ebb:postgres", Sql: "ebb:sql", Run: "ebb:run",
  Http: "ebb:http-server", Client: "ebb:http-client", Effect: "ebb:effect",
  Once: "ebb:idempotency", Lease: "ebb:lease", KvSql: "ebb:kv-store-sql", SQLite: "ebb:sqlite" }
variables: { partner: { env: PARTNER, type: string }, journal: { env: JOURNAL, type: string } }
secrets: { key: { env: KEY, type: string, default: open-sesame } }
ports: { http: { env: PORT } }
targets: [!ref resumer, !ref server]
---
kind: Local.Resumer
metadata: { name: resumer }
workflow: !ref flow
interval: 200ms
---
kind: Client.Request
metadata: { name: send }
client: { kind: Client.Client, baseUrl: !cel "variables.partner", timeout: 60000 }
throwOnHttpError: true
---
kind: Effect.Action
metadata: { name: change }
execute:
  invoke: !ref send
  inputs: { method: POST, url: "/${{ inputs.what }}" }
  output: !cel "result.status"
  verify:
    invoke: { kind: Client.Request }
    inputs: { url: "${{ variables.partner }}/seen/${{ inputs.what }}" }
    succeeded: !cel "result.status == 200"
    failed: !cel "result.status == 404"
    output: !cel "result.status"
    after: 1s
recover:
  invoke: !ref send
  inputs: { method: POST, url: "/undo-${{ inputs.what }}" }
---
kind: Effect.Action
metadata: { name: forGood }
execute: { invoke: !ref send, inputs: { method: POST, url: "/${{ inputs.what }}" }, output: 0 }
---
kind: Durable.Await
metadata: { name: signal }
token: !cel "inputs.token"
---
kind: Http.Server
metadata: { name: server }
host: 127.0.0.1
port: !cel "ports.http"
mounts: [{ path: /, mount: !ref routes }]
---
kind: Http.Api
metadata: { name: routes }
routes:
"""
OPERATIONS = {
    "start": "!ref flow",
    "result": "{ kind: Local.Result, journal: !ref journal }",
    "status": "{ kind: Local.Status, journal: !ref journal }",
    "cancel": "{ kind: Local.Cancel, journal: !ref journal }",
    "resume": "{ kind: Local.Resume, workflow: !ref flow }",
    "schedule": "{ kind: Local.Schedule, workflow: !ref flow, runId: !cel inputs.run, after: !cel inputs.after }",
    "deliver": "{ kind: Local.Deliver, journal: !ref journal, token: !cel inputs.token, payload: !cel inputs }",
    "keep": "{ kind: Local.Deliver, journal: !ref journal, token: !cel inputs.token, payload: !cel inputs, "
            "keep: 1h, id: !cel inputs.id }",
    "retry": "{ kind: Local.Retry, workflow: !ref flow }",
    "rollback": "{ kind: Effect.Rollback }",
}
ROUTE = """\
  - request: { method: POST, path: /%s }
    handler: %s
    inputs: !cel request.body
    returns: [{ status: 200, content: { application/json: { body: !cel result } } }]
    catches: [{ status: 409, content: { application/json: { body: !cel error } } }]
"""
IN_FOLDER = "kind: Files.Journal\nmetadata: { name: journal }\ndirectory: !cel variables.journal\n"
IN_POSTGRES = """\
kind: Tables.Journal
metadata: { name: journal }
connection: !ref database
---
kind: Postgres.Connection
metadata: { name: database }
connectionString: !cel variables.journal
"""
WORKFLOW = "kind: Local.Workflow\nmetadata: { name: flow }\njournal: !ref journal\nrunId: !cel inputs.run\nsteps:\n"


class Partner(http.server.ThreadingHTTPServer):
    """Counts POSTs by path. It answers `statuses[path]`, once `gates[path]` or `gates["*"]` is open."""
    request_queue_size = 1024

    def __init__(self):
        super().__init__(("127.0.0.1", 0), PartnerRequest)
        self.calls, self.statuses, self.gates, self.traces = [], {}, {}, {}
        self.keys = collections.defaultdict(set)

    @property
    def counts(self):
        return collections.Counter(self.calls)

    def handle_error(self, *_):
        """A killed caller is expected."""


class PartnerRequest(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        name = self.path[1:]
        status = self.server.statuses.get(name, 200)
        self.server.traces[name] = self.headers["traceparent"]
        self.server.keys[name].add(self.headers["idempotency-key"])
        self.server.calls.append(name)
        if gate := self.server.gates.get(name, self.server.gates.get("*")):
            gate.wait(PATIENCE)
        self.answer(status)

    def do_GET(self):
        self.answer(200 if self.path.removeprefix("/seen/") in self.server.calls else 404)

    def answer(self, status):
        self.send_response(status)
        self.send_header("content-length", "0")
        self.end_headers()

    def log_message(self, *_):
        pass


def post(name, path=None, extra=""):
    """A plain step that POSTs to the partner."""
    return f'{{ name: {name}, invoke: !ref send, inputs: {{ method: POST, url: "/{path or name}" }}{extra} }}'


def act(name, action="change", what=None):
    return f'{{ name: {name}, invoke: !ref {action}, inputs: {{ what: "{what or name}" }} }}'


def inline(name, kind, *steps, fields="", extra=""):
    """A step that calls an inline resource with steps."""
    return f"{{ name: {name}, invoke: {{ kind: {kind}, steps: [{', '.join(steps)}]{fields} }}{extra} }}"


def guarded(*steps, catch=(), last=()):
    parts = {"try": steps, "catch": catch, "finally": last}
    return "{ name: guard, %s }" % ", ".join(f"{key}: [{', '.join(part)}]" for key, part in parts.items() if part)


def sleep(name, length):
    return f"{{ name: {name}, invoke: {{ kind: Durable.Sleep, for: {length} }} }}"


def wait(name, token=None):
    return f'{{ name: {name}, invoke: !ref signal, inputs: {{ token: "{token or name}" }} }}'


class DurableTest(EbbTest):
    postgres = False
    operations = OPERATIONS

    def setUp(self):
        super().setUp()
        self.partner = Partner()
        threading.Thread(target=self.partner.serve_forever, args=(0.02,), daemon=True).start()
        self.addCleanup(self.partner.server_close)
        self.addCleanup(self.partner.shutdown)
        self.addCleanup(lambda: [gate.set() for gate in self.partner.gates.values()])
        self.journal = self.enterContext(fresh_database()) if self.postgres else str(self.folder / "journal")
        self.env = {"PARTNER": f"http://127.0.0.1:{self.partner.server_port}", "JOURNAL": self.journal,
                    "EBB_LEDGER": str(self.folder / "ledger.db"), "EBB_LEASE": "3s"}
        self.app = None
        self.edits = {}  # replacements in the text of the manifest

    def manifest(self, steps, resources="", path="app/telo.yaml"):
        routes = "".join(ROUTE % operation for operation in self.operations.items())
        workflow = WORKFLOW + "".join(f"  - {step}\n" for step in steps)
        parts = [APPLICATION + routes, IN_POSTGRES if self.postgres else IN_FOLDER, workflow]
        text = "---\n".join([*parts, textwrap.dedent(resources)])
        for old, new in self.edits.items():
            self.assertIn(old, text)
            text = text.replace(old, new)
        return self.write(path, text)

    def give_workflow(self, fields):
        self.edits["runId: !cel inputs.run\nsteps:"] = f"runId: !cel inputs.run\n{fields}\nsteps:"

    def replica(self):
        """One more process of what is deployed."""
        return self.serve(self.folder / self.deployed[2], env=self.env)

    def query(self, statement):
        """Rows of text from the journal, whose tables are written `{p}runs`."""
        if self.postgres:
            return psql(self.journal, statement.format(p="telo_durable_"))
        with closing(sqlite3.connect(f"{self.journal}/journal.db", timeout=PATIENCE)) as database, database:
            return [[str(column) for column in row] for row in database.execute(statement.format(p=""))]

    def scopes(self, *options):
        listed = self.ebb("effects", "list", "--json", "--limit", "5000", *options, env=self.env)
        self.assertEqual(listed.returncode, 0, listed.stderr)
        return json.loads(listed.stdout)

    def park(self, *runs):
        for run in runs or ["r"]:
            self.call("start", run)
            self.reaches("parked", run)

    def has_called(self, name):
        wait_for(lambda: name in self.partner.calls, name)

    def deploy(self, steps, resources="", path="app/telo.yaml", arguments=()):
        """Kills the application, if it runs, and starts this one."""
        if self.app:
            self.app.kill()
        self.deployed = (steps, resources, path, arguments)
        self.app = self.serve(self.manifest(steps, resources, path), *arguments, env=self.env)

    def crash_and_restart(self):
        self.deploy(*self.deployed)

    def call(self, operation, run="r", **fields):
        return self.app.request("POST", f"/{operation}", {"run": run, **fields}).json

    def roll_back(self, scope):
        return self.app.request("POST", "/rollback", {"scope": scope, "reason": "asked"}).json

    def reaches(self, status, run="r"):
        try:
            return wait_for(lambda: (result := self.call("result", run))["status"] == status and result, status)
        except AssertionError:
            self.fail(f"not {status}: {self.call('result', run)}\n{self.app.log}")

    def hold(self, name):
        self.partner.gates[name] = threading.Event()

    def start_until_held(self, name, run="r"):
        """Starts the run, and returns once the partner has `name` and is not answering it."""
        self.hold(name)
        self.call("start", run)
        wait_for(lambda: name in self.partner.calls, name)
        return self.partner.gates.pop(name)

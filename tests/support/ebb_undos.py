"""A server that runs a few steps as one boundary for each request, against the partner of ebb_changes.py."""
import contextlib
import http.client
import json
import threading

from ebb_changes import ChangeTest
from ebb_support import wait_for

APPLICATION = """\
kind: Telo.Application
metadata: { name: Undos }
logging: { level: fatal }
imports: { Effect: "ebb:effect", Http: "ebb:http-client", Server: "ebb:http-server", Run: "ebb:run", Sql: "ebb:sql",
  SQLite: "ebb:sqlite", Postgres: "ebb:postgres" }
ports: { http: { env: PORT } }
targets: [!ref server]
---
{ kind: Http.Request, metadata: { name: send }, client: { kind: Http.Client, baseUrl: "%(url)s", timeout: 60000 } }
---
{ kind: Effect.Rollback, metadata: { name: rollback } }
---
{ kind: Effect.Boundary, metadata: { name: work }, steps: [%(steps)s], %(fields)s }
---
kind: Run.Sequence
metadata: { name: main }
steps:
  - name: attempt
    try: [{ name: work, invoke: !ref work, inputs: !cel inputs }]
    catch: [{ name: failed, value: !cel error }]
outputs: { answer: !cel "has(steps.failed) ? steps.failed.result : steps.work.result" }
---
kind: Server.Server
metadata: { name: server }
host: 127.0.0.1
port: !cel ports.http
mounts:
  - path: /
    mount:
      kind: Server.Api
      routes:
        - request: { method: POST, path: / }
          handler: !ref main
          inputs: !cel request.body
          returns: [{ status: 200, content: { application/json: { body: !cel result.answer } } }]
"""
FAIL = "{ name: fail, throw: { code: FAILED } }"


def post(path, body="{}", fields="", method="POST"):
    """A change that is one request."""
    return f'{{ invoke: !ref send, inputs: {{ method: {method}, url: "/{path}", body: {body} }}, {fields} }}'


def action(name, execute=None, recover=None, fields=""):
    """By default it posts to NAME, and its undo to unNAME."""
    return (f"{{ kind: Effect.Action, metadata: {{ name: {name} }}, id: {name}, execute: {execute or post(name)}, "
            f"recover: {recover or post('un' + name)}, {fields} }}")


def step(name, inputs="!cel inputs", label=None):
    return f"{{ name: {label or name}, invoke: !ref {name}, inputs: {inputs} }}"


def setter(resource="{ type: page, id: home }", change="", undo=""):
    """Sets a page to `inputs.text`, and puts back what the partner said was there."""
    changes = post("set", "!cel inputs", change), post("restore", "{ text: !cel captured }", undo)
    return action("set", *changes, fields=f"""
        resource: {resource}, capture: {{ invoke: !ref send, inputs: {{ url: /read }}, output: !cel result.body }}""")


def reads(*texts):
    return [(200, {}, text.encode()) for text in texts]


class UndoTest(ChangeTest):
    def setUp(self):
        super().setUp()
        self.env = {"EBB_LEDGER": str(self.folder / "ledger.db")}

    def open(self, steps, *resources, fields="", **script):
        self.partner.script = {path: list(answers) for path, answers in script.items()}
        main = APPLICATION % {"url": self.partner.url, "steps": ", ".join(steps), "fields": fields}
        self.manifest = self.write("telo.yaml", "\n---\n".join([main, *resources]))
        self.app = self.serve(self.manifest, env=self.env)

    def work(self, **inputs):
        """The boundary's result, or its error."""
        return self.app.request("POST", "/", inputs).json

    def in_background(self, **inputs):
        def work():
            with contextlib.suppress(OSError, http.client.HTTPException):
                self.work(**inputs)

        thread = threading.Thread(target=work, daemon=True)
        thread.start()
        return thread

    def effects(self, *arguments):
        return self.ebb("effects", *arguments, env={**self.env, "PORT": "1"})

    def listed(self):
        return json.loads(self.effects("list", "--attention", "--json").stdout)

    def show(self, subject):
        return json.loads(self.effects("show", subject, "--json").stdout)

    def wait_until_calm(self):
        wait_for(lambda: not self.listed(), "the attention list to empty")

    def wait_for_a_person(self):
        """The one scope that is listed, once the worker can do no more for it."""
        [scope] = wait_for(lambda: [scope for scope in self.listed() if not {"dueAt", "owner"} & set(scope)])
        return scope

    def requests(self, path):
        return [request for request in self.partner.requests if request["path"] == path]

    def bodies(self, path):
        return [json.loads(request["body"]) for request in self.requests(path)]

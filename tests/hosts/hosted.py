"""An application that serves each of its handlers at a path of its own, and the processes that it starts."""
import threading
from pathlib import Path

from ebb_support import EbbTest, wait_for

APPLICATION = """\
kind: Telo.Application
metadata: { name: Hosted }
imports: { Http: "ebb:http-server", Run: "ebb:run", JS: "ebb:javascript", Effect: "ebb:effect", Timer: "ebb:timer",
  Stream: "ebb:stream" }
ports: { http: { env: PORT } }
targets: [!ref server]
---
kind: Http.Server
metadata: { name: server }
host: 127.0.0.1
port: !cel ports.http
mounts: [{ path: /, mount: !ref routes }]
---
kind: Http.Api
metadata: { name: routes }
routes:
"""
ROUTE = """\
  - request: { method: GET, path: /%s }
    handler:
      kind: Run.Sequence
      steps:
        - name: attempt
          try: [{ name: call, %s }]
          catch: [{ name: failed, value: !cel error }]
      outputs: { answer: !cel "has(steps.failed) ? steps.failed.result : steps.call.result" }
    returns: [{ status: 200, content: { application/json: { body: !cel result.answer } } }]
"""


def definition(name, url, capability="Invocable"):
    return (f"kind: Telo.Definition\nmetadata: {{ name: {name} }}\ncapability: Telo.{capability}\n"
            f'controllers: ["{url}"]\nschema: {{ type: object }}')


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


class HostedTest(EbbTest):
    def serve_steps(self, steps, *resources):
        """Each of `steps` is the fields of a step that calls. Its path answers with the result or the error."""
        routes = "".join(ROUTE % step for step in steps.items())
        self.app = self.serve(self.write("telo.yaml", "\n---\n".join([APPLICATION + routes, *resources])),
                              env={"EBB_LEDGER": "memory"})

    def get(self, path):
        return self.app.request("GET", "/" + path).json

    def get_later(self, path):
        """Begins a request, and returns a function that waits for its answer."""
        answers = []
        thread = threading.Thread(target=lambda: answers.append(self.get(path)), daemon=True)
        thread.start()
        return lambda: thread.join() or answers[0]

    def wait_for_file(self, name):
        wait_for((self.folder / name).exists, name)

    def wait_for_end_of(self, *pids):
        wait_for(lambda: not any(map(is_running, pids)), "the processes to end")

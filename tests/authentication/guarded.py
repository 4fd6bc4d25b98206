"""What the tests of credentials share: a server to put fields into, and other people's signing libraries."""
import atexit
import functools
import json
import subprocess
import sys
import textwrap
import time
from pathlib import Path

from ebb_support import EbbTest, free_port, skip_without_node

HERE = Path(__file__).resolve().parent
SECRET = "a secret of at least thirty-two bytes"
KEYS = {"ada": "key-of-ada-0123456789", "bob": "key-of-bob-0123456789"}
ADA, BOB = ({"x-api-key": key} for key in KEYS.values())
API_KEY = f"{{ kind: Http.ApiKey, keys: {json.dumps(KEYS)} }}"
ECHO = 'returns: [{ status: 200, content: { application/json: { body: !cel "request" } } }]'
SERVER = """\
kind: Telo.Application
metadata: { name: Guarded, version: 1.0.0 }
imports: { Http: "ebb:http-server", Run: "ebb:run"%s }
ports: { http: { env: PORT, protocol: tcp } }
targets: [!ref server]
---
kind: Http.Server
metadata: { name: server }
host: 127.0.0.1
port: !cel "ports.http"
"""


def skip_without_packages():
    skip_without_node()
    if not (HERE / "node_modules").is_dir():
        print(f"skipped: {HERE / 'node_modules'} is absent")
        sys.exit(77)


@functools.cache
def signer():
    process = subprocess.Popen(["node", HERE / "sign.mjs"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    atexit.register(process.communicate)
    return process


def sign(*call):
    """Call a function of sign.mjs."""
    print(json.dumps(call), file=signer().stdin, flush=True)
    return json.loads(signer().stdout.readline())


def claims(**changes):
    """Good claims. A change to None leaves one out."""
    good = {"iss": "https://login.example", "aud": "shop", "sub": "ada", "exp": int(time.time()) + 600}
    return {name: value for name, value in {**good, **changes}.items() if value is not None}


def bearer(token):
    return {"authorization": f"Bearer {token}"}


def hs256(secret=SECRET, **changes):
    return bearer(sign("token", {"alg": "HS256"}, claims(**changes), secret))


def jwt(**fields):
    """A Jwt, declared in place. A field that is None is left out."""
    fields = {"kind": "Http.Jwt", "issuer": "https://login.example", "audience": "shop", **fields}
    return json.dumps({name: value for name, value in fields.items() if value is not None})


def echo_route(fields="", method="POST", path="/"):
    return f"{{ request: {{ method: {method}, path: {path} }}, {ECHO}, {fields} }}"


def api(*routes):
    return f"{{ kind: Http.Api, routes: [{', '.join(routes)}] }}"


def guarded_by(auth):
    return f"mounts: [{{ auth: {auth}, mount: {api(echo_route(method='GET'))} }}]\n"


class GuardedTest(EbbTest):
    imports = ""

    def manifest(self, fields):
        return self.write("telo.yaml", SERVER % self.imports + textwrap.dedent(fields))

    def site(self, fields):
        return self.serve(self.manifest(fields), env={"EBB_LEDGER": "memory"})

    def assert_does_not_start(self, fields, *phrases):
        done = self.ebb("run", self.manifest(fields), env={"PORT": str(free_port()), "EBB_LEDGER": "memory"})
        self.assertNotEqual(done.returncode, 0)
        for phrase in phrases:
            self.assertIn(phrase, done.stderr)

    def assert_refused(self, reply, phrase):
        self.assertEqual(reply.status, 401, reply.body)
        self.assertIn(phrase, reply.json["message"])
        self.assertIn("www-authenticate", reply.headers)

"""What tests need to drive the `ebb` binary as a user does."""
import http.client
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import textwrap
import time
import unittest
from contextlib import closing
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
EBB = os.environ.get("EBB", str(ROOT / "build" / "ebb"))
SHARED = Path(os.environ.get("EBB_SHARED", ROOT.parent / "shared"))
PATIENCE = 60  # seconds; only a test that is failing waits this long


def skip_without_shared():
    """End the script as skipped where the shared cases are absent."""
    if not SHARED.is_dir():
        print(f"skipped: {SHARED} is absent")
        sys.exit(77)


def skip_without_node():
    version = subprocess.check_output(["node", "--version"], text=True) if shutil.which("node") else "v0"
    if int(version[1:].partition(".")[0]) < 20:
        print("skipped: there is no Node.js 20 or later")
        sys.exit(77)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_for(condition, what="the condition"):
    """Return the first true result of `condition()`."""
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"timed out waiting for {what}")
        time.sleep(0.02)
    return result


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Reply:
    def __init__(self, response):
        self.status, self.headers, self.body = response.status, response.headers, response.read()

    @property
    def json(self):
        return json.loads(self.body)


def request(port, method, path, body=None, headers=None):
    """Send one request to loopback. A dict or list goes as JSON."""
    if isinstance(body, (dict, list)):
        body, headers = json.dumps(body), {"content-type": "application/json", **(headers or {})}
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=PATIENCE)) as link:
        link.request(method, path, body, headers or {})
        return Reply(link.getresponse())


class Running:
    """An `ebb` process in the background. PORT in its environment is `port`."""

    def __init__(self, arguments, folder, env):
        self.port = int(env.get("PORT") or free_port())
        self.log_file = Path(tempfile.mkstemp(dir=folder, suffix=".log")[1])
        with open(self.log_file, "ab") as log:
            self.process = subprocess.Popen(
                [EBB, *map(str, arguments)], cwd=folder, env={**os.environ, **env, "PORT": str(self.port)},
                stdin=subprocess.DEVNULL, stdout=log, stderr=log)

    @property
    def log(self):
        """Its standard output and error so far."""
        return self.log_file.read_text(errors="replace")

    def wait_until_listening(self):
        wait_for(lambda: is_listening(self.port) or self.process.poll() is not None, "the server")
        assert self.process.poll() is None, self.log
        return self

    def request(self, method, path, body=None, headers=None):
        return request(self.port, method, path, body, headers)

    def stop(self):
        """Send SIGTERM, and return the exit code."""
        self.process.terminate()
        return self.process.wait(PATIENCE)

    def kill(self):
        self.process.kill()
        self.process.wait()


class EbbTest(unittest.TestCase):
    """Gives each test an empty folder, and kills what it started."""

    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="ebb-test-")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text))
        return path

    def ebb(self, *arguments, env=None, stdin=""):
        """Run a command to its end."""
        return subprocess.run([EBB, *map(str, arguments)], cwd=self.folder, env={**os.environ, **(env or {})},
                              input=stdin, capture_output=True, text=True, timeout=PATIENCE)

    def start(self, *arguments, env=None):
        running = Running(arguments, self.folder, env or {})
        self.addCleanup(running.kill)
        return running

    def serve(self, manifest, *arguments, env=None):
        """Run a manifest that listens on PORT."""
        return self.start("run", manifest, *arguments, env=env).wait_until_listening()

"""What the SDK's tests share. Each has a ledger of its own, kept by the real child."""
import contextvars
import importlib
import itertools
import os
import signal
import subprocess
import sys
import tempfile
import textwrap
import threading
import unittest
from concurrent.futures import Future
from pathlib import Path

TESTS = Path(__file__).resolve().parent
sys.path[:0] = [str(TESTS.parent), str(TESTS.parents[2] / "tests" / "support")]

import ebb  # noqa: E402
from ebb_support import EBB, PATIENCE, wait_for  # noqa: E402

os.environ["EBB_BINARY"] = EBB
_numbers = itertools.count(1)

# What a script begins with. Its `step` effect has an undo, and both note what they did.
PRELUDE = """\
import asyncio, os, signal, sys, threading, time
from sdk_support import child_pid, ebb, kill_child, wait_for

def note(text):
    with open("notes", "a") as notes:
        notes.write(f"{text}\\n")

def die(*_):
    os.kill(os.getpid(), signal.SIGKILL)

def hold(name):
    note(name)
    wait_for(lambda: os.path.exists("go"))

@ebb.effect("step", recover=lambda undo: note(f"undo {undo.input}"))
def step(name):
    note(f"do {name}")

"""


class Boom(Exception):
    pass


def raising(error):
    def function(*_):
        raise error
    return function


def in_boundary(body, **options):
    with ebb.rollback_on_error(**options) as boundary:
        return body(boundary)


def library(name):
    try:
        return importlib.import_module(name)
    except ImportError:
        raise unittest.SkipTest(f"{name} is not installed")


def unique(name="effect"):
    """A process defines an id only once."""
    return f"{name}.{next(_numbers)}"


def statuses(result):
    return [unit.status for unit in result.units]


def state_of(pid):
    """A process's state and its parent's id, or None once it is reaped."""
    try:
        state, parent = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[:2]
    except (FileNotFoundError, ProcessLookupError):
        return None
    return state, int(parent)


def has_ended(pid):
    state = state_of(pid)
    return state is None or state[0] == "Z"


def child_pid(parent=None):
    """The `ebb sdk` that a process has started, if any."""
    for task in Path(f"/proc/{parent or os.getpid()}/task").iterdir():
        try:
            for pid in (task / "children").read_text().split():
                if b"\0sdk\0" in Path(f"/proc/{pid}/cmdline").read_bytes():
                    return int(pid)
        except (FileNotFoundError, ProcessLookupError):
            continue
    return None


def kill_child():
    pid = child_pid()
    os.kill(pid, signal.SIGKILL)
    wait_for(lambda: state_of(pid) is None, "the child to be reaped")


def beside(function, *arguments):
    """Calls it on a thread, inside the current boundary."""
    future = Future()

    def run():
        try:
            future.set_result(function(*arguments))
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=contextvars.copy_context().run, args=(run,), daemon=True).start()
    return future


class Gate:
    """Holds whoever calls it until it is opened."""

    def __init__(self):
        self._reached, self._opened = threading.Event(), threading.Event()

    def __call__(self, *_):
        self._reached.set()
        assert self._opened.wait(PATIENCE)

    def reached(self):
        assert self._reached.wait(PATIENCE)

    def open(self):
        self._opened.set()


class LedgerTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.ledger = self.folder / "ledger.db"
        ebb.configure(ledger=self.ledger, namespace="local", lease="10s", retention="30d", log_level="fatal")
        self.addCleanup(ebb.close)
        self.events = []
        self.step = self.effect(lambda name: self.events.append(f"do {name}"),
                                recover=lambda undo: self.events.append(f"undo {undo.input}"))
        self.irreversible = self.effect(lambda: self.events.append("irreversible"))

    def effect(self, execute=lambda: None, **options):
        return ebb.effect(unique(), execute, **options)

    @property
    def undone(self):
        return [event.removeprefix("undo ") for event in self.events if event.startswith("undo ")]

    def scope_of(self, *calls):
        """Runs the calls in a best-effort boundary that closes, and gives its ref."""
        with ebb.rollback_on_error(recovery="best-effort") as boundary:
            for call in calls:
                self.step(call) if isinstance(call, str) else call()
        return boundary.ref

    def raised(self, kind, function, *arguments, **options):
        with self.assertRaises(kind) as caught:
            function(*arguments, **options)
        return caught.exception

    def assert_code(self, code, function, *arguments, **options):
        error = self.raised(ebb.EffectError, function, *arguments, **options)
        self.assertEqual(error.code, code, error)
        return error

    def wait_for_status(self, status):
        wait_for(lambda: ebb.list_scopes(status=status), f"a scope that is {status}")

    def start(self, *sources, name=None, **environment):
        """Starts a program on this test's ledger, in a process group of its own."""
        path = self.folder / f"{name or unique('script').replace('.', '_')}.py"
        path.write_text(PRELUDE + "\n".join(map(textwrap.dedent, sources)))
        environment = {**os.environ, "PYTHONPATH": str(TESTS), "EBB_LEDGER": str(self.ledger), **environment}
        process = subprocess.Popen(
            [sys.executable, "-B", "-W", "error", path], cwd=self.folder, text=True, start_new_session=True,
            env={name: value for name, value in environment.items() if value is not None},
            stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        self.addCleanup(process.communicate, timeout=PATIENCE)
        self.addCleanup(process.kill)
        return process

    def finish(self, process, status=0):
        """Its standard error ends only once its child has exited too."""
        output, self.errors = process.communicate(timeout=PATIENCE)
        self.assertEqual(process.returncode, status, self.errors)
        self.assertNotIn("Warning:", self.errors)
        return output.splitlines()

    def run_script(self, *sources, status=0, **options):
        return self.finish(self.start(*sources, **options), status)

    def crash(self, *sources, **options):
        return self.run_script(*sources, status=-signal.SIGKILL, **options)

    @property
    def notes(self):
        path = self.folder / "notes"
        return path.read_text().splitlines() if path.exists() else []

    def wait_for_note(self, note):
        wait_for(lambda: note in self.notes, f"the note `{note}`")

    def release(self):
        (self.folder / "go").touch()


def main():
    # A shell starts a background job with SIGINT ignored, and the scripts would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    unittest.main()

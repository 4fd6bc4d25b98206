"""One process of an example application, which is the parent, and the `ebb` that is its child."""
import os
import select
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

from ebb_support import PATIENCE, wait_for


class Process:
    """By a descriptor, so that a signal cannot reach a later process with the same id."""

    def __init__(self, pid):
        self.descriptor = os.pidfd_open(pid)

    def send(self, number):
        with suppress(ProcessLookupError):
            signal.pidfd_send_signal(self.descriptor, number)

    def ends(self):
        watch = select.poll()
        watch.register(self.descriptor, select.POLLIN)
        return bool(watch.poll(PATIENCE * 1000))


def children_of(pid):
    children = []
    for thread in Path(f"/proc/{pid}/task").iterdir():
        with suppress(FileNotFoundError, ProcessLookupError):
            children += map(int, (thread / "children").read_text().split())
    return children


class Shop:
    def __init__(self, command, env, log_file):
        self.command, self.env, self.log_file = command, {**env, "PORT": "0"}, log_file
        self.port = None
        self.processes = {}

    def start(self):
        with open(self.log_file, "ab") as log:
            self.popen = subprocess.Popen(self.command, env=self.env, cwd=self.log_file.parent, text=True,
                                          stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=log)
        self.processes["parent"] = Process(self.popen.pid)
        with self.popen.stdout as output:
            listening = output.readline()
        assert listening, f"the shop did not start: see {self.log_file}"
        self.find_child(other_than=None)
        self.port = int(listening.rpartition(":")[2])

    def find_child(self, other_than):
        def others():
            assert self.popen.poll() is None, f"the shop ended with its child: see {self.log_file}"
            return [pid for pid in children_of(self.popen.pid) if pid != other_than]

        [self.child_pid] = wait_for(others, "the shop to start a child")
        self.processes["child"] = Process(self.child_pid)

    def send(self, number, victims):
        for victim in victims:
            self.processes[victim].send(number)

    def kill_and_restart(self, victims):
        assert self.popen.poll() is None, f"the shop ended by itself: see {self.log_file}"
        child = self.processes["child"]
        if "parent" in victims:
            self.port = None
            self.send(signal.SIGKILL, victims)
            self.popen.wait()
            self.start()
        else:
            self.send(signal.SIGKILL, victims)
            self.find_child(other_than=self.child_pid)
        assert child.ends(), "a child outlived its parent"

    def stop(self):
        self.port = None
        self.popen.terminate()
        assert self.popen.wait(PATIENCE) == 0, f"the shop did not stop gracefully: see {self.log_file}"
        assert self.processes["child"].ends(), "a child outlived its parent"

    def kill(self):
        self.send(signal.SIGKILL, self.processes)

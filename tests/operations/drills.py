"""Runs the shared crash drill with three workers on PostgreSQL."""
import fcntl
import os
import shlex
import subprocess
import sys
from contextlib import contextmanager

from ebb_support import EBB, ROOT, SHARED


def start_drill(url, *arguments, ebb=EBB):
    command = [sys.executable, SHARED / "acceptance" / "crash_drill.py", ebb, "--ledger", url,
               "--workers", "3", "--settle", "60", *arguments]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


class ListingGate:
    """An `ebb` whose listings can be held back: one that a crash cuts off fails, and the drill gives up on that."""

    def __init__(self, folder):
        self.ebb, self.lock = folder / "ebb", folder / "listings.lock"
        binary, lock = shlex.quote(str(EBB)), shlex.quote(str(self.lock))
        self.ebb.write_text(f'#!/bin/sh\n[ "$1" = effects ] && exec flock {lock} {binary} "$@"\nexec {binary} "$@"\n')
        self.ebb.chmod(0o755)

    @contextmanager
    def closed(self):
        with self.lock.open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield


def move_to_own_cluster():
    """Start this script again beside a cluster that no other test uses, so that it may stop the server."""
    if "EBB_TEST_OWN_CLUSTER" not in os.environ:
        wrapper = ROOT / "tests" / "support" / "with_postgres.sh"
        os.execve(wrapper, [wrapper, sys.executable, *sys.argv], {**os.environ, "EBB_TEST_OWN_CLUSTER": "1"})

"""Runs the shared crash drill with three workers on PostgreSQL."""
import os
import subprocess
import sys

from ebb_support import EBB, ROOT, SHARED


def start_drill(url, *arguments):
    command = [sys.executable, SHARED / "acceptance" / "crash_drill.py", EBB, "--ledger", url,
               "--workers", "3", "--settle", "60", *arguments]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def move_to_own_cluster():
    """Start this script again beside a cluster that no other test uses, so that it may stop the server."""
    if "EBB_TEST_OWN_CLUSTER" not in os.environ:
        wrapper = ROOT / "tests" / "support" / "with_postgres.sh"
        os.execve(wrapper, [wrapper, sys.executable, *sys.argv], {**os.environ, "EBB_TEST_OWN_CLUSTER": "1"})


def control_server(*arguments):
    subprocess.run([os.environ["EBB_TEST_POSTGRES_CTL"], *arguments], check=True)

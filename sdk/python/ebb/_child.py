"""The process `ebb sdk`, and the lines that pass over its socket.

Threads of its own start it, write and read. So no caller waits on the socket, and no interrupt can cut a line.
"""

from __future__ import annotations

import contextlib
import fcntl
import os
import queue
import shutil
import socket
import subprocess
import threading
from collections.abc import Callable
from pathlib import Path

from ._lines import read_lines

_no_fork = threading.Lock()
_children: set[Child] = set()


class Launch:
    """Taken once, so that a later child opens the same ledger."""

    def __init__(self) -> None:
        self.folder = os.getcwd()
        self.environment = os.environ.copy()
        self.identity: str | None = None
        self.binary = self.environment.get("EBB_BINARY") or str(Path(__file__).with_name("bin") / "ebb")
        if not shutil.which(self.binary):
            raise FileNotFoundError(f"{self.binary} is not a program: install the wheel, or set EBB_BINARY")


class Child:
    def __init__(self, launch: Launch) -> None:
        self._launch = launch
        self._outbox: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._process: subprocess.Popen[bytes] | None = None
        self._reaped = threading.Event()
        with _no_fork:
            self._socket, self._their_socket = socket.socketpair()
            _children.add(self)
        # The program may have set a default timeout.
        self._socket.setblocking(True)
        self._their_socket.setblocking(True)

    def start(self, on_line: Callable[[bytearray], None], on_end: Callable[[str], None]) -> None:
        """Both are called on the reading thread. `on_end` is told how the child ended, or why it did not start."""
        threading.Thread(target=self._run, args=(on_line, on_end), name="ebb-reader", daemon=True).start()

    def write(self, line: bytes) -> None:
        self._outbox.put(line)

    def hang_up(self) -> None:
        """Ends the connection after the lines written so far, upon which the child exits."""
        self._outbox.put(b"")

    def wait(self, timeout: float) -> None:
        self._reaped.wait(timeout)

    def is_alive(self) -> bool:
        try:
            self._socket.send(b"", socket.MSG_NOSIGNAL | socket.MSG_DONTWAIT)
        except OSError:
            return False
        return True

    def _run(self, on_line: Callable[[bytearray], None], on_end: Callable[[str], None]) -> None:
        try:
            process = self._spawn()
            self._converse(on_line)
            status = process.wait()
            ending = f"was ended by signal {-status}" if status < 0 else f"exited with status {status}"
        except Exception as error:
            ending = f"failed: {error}"
        with _no_fork:
            self._close_sockets()
            _children.discard(self)
        on_end(f"`{self._launch.binary} sdk` {ending}")
        if self._process:
            self._process.wait()
        self._reaped.set()

    def _spawn(self) -> subprocess.Popen[bytes]:
        with _no_fork, self._their_socket:
            # Above the standard streams, whose numbers a program that has closed them gives to its next files.
            theirs = fcntl.fcntl(self._their_socket, fcntl.F_DUPFD_CLOEXEC, 3)
            try:
                self._process = subprocess.Popen(
                    [self._launch.binary, "sdk", "--descriptor", str(theirs)], pass_fds=[theirs],
                    stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, cwd=self._launch.folder,
                    env=self._launch.environment, start_new_session=True)
            finally:
                os.close(theirs)
            return self._process

    def _converse(self, on_line: Callable[[bytearray], None]) -> None:
        writer = threading.Thread(target=self._write_lines, name="ebb-writer", daemon=True)
        writer.start()
        try:
            for line in read_lines(self._socket):
                on_line(line)
        finally:
            self.hang_up()
            self._socket.shutdown(socket.SHUT_RDWR)
            writer.join()

    def _write_lines(self) -> None:
        with contextlib.suppress(OSError):  # The reader reports the child's end.
            while True:
                lines = [self._outbox.get()]
                while lines[-1] and not self._outbox.empty():
                    lines.append(self._outbox.get())
                self._socket.sendall(b"".join(lines), socket.MSG_NOSIGNAL)
                if not lines[-1]:
                    return self._socket.shutdown(socket.SHUT_WR)

    def _close_sockets(self) -> None:
        self._socket.close()
        self._their_socket.close()

    def _disown(self) -> None:
        self._close_sockets()
        if self._process:
            self._process.returncode = 0  # Or Popen would warn that a process is still running.


def _disown_children() -> None:
    """A fork that kept a socket would hide its parent's death from the child."""
    while _children:
        _children.pop()._disown()
    _no_fork.release()


os.register_at_fork(before=_no_fork.acquire, after_in_parent=_no_fork.release, after_in_child=_disown_children)

"""The host's process. One thread reads, runs none of the user's code, and hands each call to another."""

from __future__ import annotations

import contextvars
import json
import os
import queue
import signal
import socket
import sys
import threading
from collections.abc import Mapping
from typing import Any

from .._lines import read_lines, to_line
from .._tags import Json
from ._calls import Call
from ._handlers import Handlers
from ._peer import Peer
from ._threads import Job, run_on_thread

_DESCRIPTOR = 3


def serve(exports: Mapping[str, Any]) -> None:
    """Makes this program a host, until Ebb lets it go. `exports` has each class by the name that follows `#`."""
    _Host(exports).serve()


def serve_file() -> None:
    _Host(None).serve()


def _connect() -> socket.socket:
    try:
        connection = socket.socket(fileno=_DESCRIPTOR)
    except OSError:
        sys.exit("this program is a host of controllers, which Ebb starts: name it in a kind's `controllers`")
    connection.setblocking(True)
    # A child that kept the socket would hide the host's death from Ebb.
    connection.set_inheritable(False)
    os.register_at_fork(after_in_child=connection.close)
    return connection


def _outlast_signals() -> None:
    """A service manager signals every process of a service, and Ebb needs its hosts while it stops."""
    def ignore(*_: object) -> None:
        """Not SIG_IGN, which the programs that a controller starts would inherit."""

    def restore() -> None:
        for number, handler in replaced.items():
            if signal.getsignal(number) is ignore:
                signal.signal(number, handler)

    replaced = {number: signal.signal(number, ignore) for number in (signal.SIGINT, signal.SIGTERM)}
    os.register_at_fork(after_in_child=restore)


class _Host:
    def __init__(self, exports: Mapping[str, Any] | None) -> None:
        self._connection = _connect()
        self._peer = Peer(self._connection)
        self._handlers = Handlers(self._peer, exports)
        self._calls: dict[int, Call] = {}
        self._for_main_thread: queue.SimpleQueue[Job | None] = queue.SimpleQueue()

    def serve(self) -> None:
        _outlast_signals()
        threading.Thread(target=self._read, name="ebb-reader", daemon=True).start()
        while job := self._for_main_thread.get():
            job()

    def _read(self) -> None:
        try:
            for line in read_lines(self._connection):
                message = json.loads(line)
                if "method" not in message:
                    self._peer.on_reply(message)
                elif "id" in message:
                    self._on_call(message["method"], Call(self._peer, message))
                else:
                    self._on_notification(message["method"], message["params"])
        except Exception as error:
            reason = f"the Python host lost its connection: {error}"
            self._for_main_thread.put(lambda: sys.exit(reason))
        self._for_main_thread.put(None)

    def _on_call(self, method: str, call: Call) -> None:
        if method == "ping":
            return self._peer.write(to_line({"id": call.id, "result": None}))
        if method not in self._handlers.by_method:
            return call.refuse(-32601, f"the Python host has no method `{method}`")

        def job() -> None:
            contextvars.copy_context().run(call.serve, self._handlers.by_method[method])
            del self._calls[call.id]

        self._calls[call.id] = call
        if method == "initialize":  # Some packages can be imported only there.
            return self._for_main_thread.put(job)
        if call.request:
            return call.request.inbox.put(job)
        try:
            run_on_thread(job)
        except RuntimeError as error:
            del self._calls[call.id]
            call.refuse(-32000, f"the Python host has no thread for another call: {error}")

    def _on_notification(self, method: str, params: Json) -> None:
        if method == "release":
            run_on_thread(lambda: self._release(params))
        elif method == "cancel" and (call := self._calls.get(params["id"])):
            call._cancel(params.get("reason"))

    def _release(self, params: Json) -> None:
        try:
            self._handlers.release(params)
        except BaseException as error:
            self._peer.notify("log", {"level": "warn", "message": f"a generator failed as it was closed: {error}"})

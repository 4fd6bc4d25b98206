"""JSON-RPC with Ebb: the messages that the host sends, and the requests that wait for an answer."""

from __future__ import annotations

import collections
import contextlib
import itertools
import queue
import socket
import threading
from typing import Any

from .._lines import to_line
from .._tags import Json
from ._contexts import AMBIENT, Context, RootContext
from ._errors import CANCELLED, InvokeError
from ._failures import note_origin, rebuild
from ._streams import Stream
from ._threads import Job, refuse_to_block_the_loop
from ._values import Values

_MAX_RECENT_FAILURES = 256


class Request:
    """Its thread waits on `inbox` for the reply, and meanwhile serves the calls about its `subject`.

    So a zone's body and a performed chain run on the thread that asked for them, with its locks and connections.
    """

    def __init__(self, subject: int | None) -> None:
        self.subject = subject
        self.inbox: queue.SimpleQueue[Job | dict[str, Json]] = queue.SimpleQueue()
        self.failures: dict[int, BaseException] = {}

    def wait(self) -> dict[str, Json]:
        while callable(arrival := self.inbox.get()):
            arrival()
        return arrival


class Peer:
    def __init__(self, connection: socket.socket) -> None:
        # Held to write. Reentrant, since the collector may release a stream at any point.
        self.sending = threading.RLock()
        # What Ebb holds a number for: chains, inverses, bodies and streams.
        self.kept: dict[int, Any] = {}
        self.values = Values(self.keep, lambda number: Stream(self, number))
        self._connection = connection
        self._numbers = itertools.count(1)
        self._requests: dict[int, Request] = {}
        self._by_subject: dict[int | None, Request] = {}
        self._recent_failures: collections.OrderedDict[int, BaseException] = collections.OrderedDict()

    def new_number(self) -> int:
        return next(self._numbers)

    def keep(self, thing: object) -> int:
        number = self.new_number()
        self.kept[number] = thing
        return number

    def write(self, line: bytes) -> None:
        with self.sending, contextlib.suppress(OSError):  # The reader sees the connection's end.
            self._connection.sendall(line, socket.MSG_NOSIGNAL)

    def notify(self, method: str, params: dict[str, Json], context: Context | None = None) -> None:
        self._send({"method": method, "params": params}, context)

    def request(self, method: str, params: dict[str, Json], context: Context | None = None,
                subject: int | None = None) -> Json:
        refuse_to_block_the_loop()
        context = AMBIENT.get() if context is None else context
        if not isinstance(context, Context):
            raise TypeError(f"`context` must be a Context, not {type(context).__name__}")
        if isinstance(context, RootContext):
            if context._reason is not None:
                raise InvokeError(CANCELLED, context._reason)
            params = {**params, "root": True}
        number, request = self.new_number(), Request(subject)
        self._requests[number] = request
        if subject is not None:
            self._by_subject[subject] = request
        try:
            self._send({"id": number, "method": method, "params": params}, context)
            with self._forwarding_cancellation(context, number):
                reply = request.wait()
            if "error" not in reply:
                return reply["result"]
            described = {**(reply["error"].get("data") or {}), "message": reply["error"]["message"]}
            with self.sending:
                thrown = {**self._recent_failures, **request.failures}
            error = rebuild(described, thrown, self.values.decode)
            note_origin(error, params.get("within"), number)
            raise error
        finally:
            self._forget(number)

    def on_reply(self, reply: dict[str, Json]) -> None:
        if reply["id"] is None:
            raise RuntimeError(f"Ebb could not read a message: {reply['error']['message']}")
        if request := self._requests.get(reply["id"]):
            self._by_subject.pop(request.subject, None)
            request.inbox.put(reply)

    def request_about(self, subject: int | None) -> Request | None:
        return self._by_subject.get(subject)

    def remember_failure(self, call: int, error: BaseException) -> None:
        """Ebb does not say which request a call serves, so any that is waiting may get this error back."""
        with self.sending:
            if self._requests:
                self._recent_failures[call] = error
            if len(self._recent_failures) > _MAX_RECENT_FAILURES:
                self._recent_failures.popitem(last=False)

    def _send(self, message: dict[str, Json], context: Context | None) -> None:
        with self.sending:  # No answer may come between the choice of `within` and the line that has it.
            if context and (within := context._within()) is not None:
                message["params"]["within"] = within
            self.write(to_line(message))

    def _forwarding_cancellation(self, context: Context, request: int) -> contextlib.AbstractContextManager[None]:
        """Ebb itself cancels what is within a call."""
        if not isinstance(context, RootContext):
            return contextlib.nullcontext()
        return context._watching(lambda: self.notify("cancel", {"id": request, "reason": context._reason}))

    def _forget(self, number: int) -> None:
        with self.sending:
            self._by_subject.pop(self._requests.pop(number).subject, None)
            if not self._requests:
                self._recent_failures.clear()

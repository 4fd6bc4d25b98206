"""JSON-RPC with one child."""

from __future__ import annotations

import itertools
import json
from collections.abc import Callable
from typing import Protocol

from ._child import Child, Launch
from ._exchanges import LOCK, Answer, Callback, Request
from ._lines import to_line
from ._tags import Json
from ._values import Locals


class Owner(Protocol):
    def retire(self, connection: Connection) -> None:
        """The child has ended, or is of no use."""

    def give_news(self, news: Answer) -> None:
        """A send has ended after its child."""


class Connection:
    def __init__(self, launch: Launch, owner: Owner) -> None:
        self.child = Child(launch)
        self.locals: Locals = {}
        self.unrecorded: dict[int, Answer] = {}
        self.initialized_at: float | None = None
        self.retired = False
        self.serve_worker: Callable[[Callback], None] = lambda callback: callback.give_up("no worker is running")
        self._owner = owner
        self._ids = itertools.count(1)
        self._requests: dict[int, Request] = {}
        self._callbacks: dict[int, Callback] = {}
        self.child.start(self._on_line, self._on_end)

    def is_alive(self) -> bool:
        return not self.retired and self.child.is_alive()

    def notify(self, method: str, params: dict[str, Json]) -> None:
        self.child.write(to_line({"method": method, "params": params}))

    def send(self, request: Request, within: Callback | None = None) -> None:
        with LOCK:
            request.connection, request.id = self, next(self._ids)
            if self.retired:
                return request.end(lost="`ebb sdk` has ended")
            if within:
                request.within, request.thrown = within, within.thrown
                request.params["within"] = within.id
            line = to_line({"id": request.id, "method": request.method, "params": request.params})
            request.params = {}  # An input may be large.
            self.locals.update(request.locals)
            self._requests[request.id] = request
            self.child.write(line)

    def answer(self, callback: int, answer: Answer) -> None:
        self.locals.update(answer.locals)
        if answer.send and self.retired:
            self._owner.give_news(answer)
        elif answer.send:
            self.unrecorded[callback] = answer
        self._callbacks.pop(callback, None)
        self.child.write(answer.line)

    def refuse_requests(self, reply: dict[str, Json]) -> None:
        """Gives the failure of `initialize` to the requests behind it, as the child is about to."""
        while self._requests:
            self._requests.popitem()[1].end(reply=reply)

    def disown(self) -> None:
        """For a fork, whose only thread must not wait for what the other process has in hand."""
        self.retired = True
        for request in self._requests.values():
            request.lost = "this process is a fork of the one that began it"
            request.unanswered.clear()
        for callback in self._callbacks.values():
            callback.params.pop("send", None)

    def _on_end(self, ending: str) -> None:
        with LOCK:
            self._owner.retire(self)
            while self._requests:
                self._requests.popitem()[1].end(lost=ending)
            for callback in self._callbacks.values():
                callback.signal.set()

    def _on_line(self, line: bytearray) -> None:
        message = json.loads(line)
        with LOCK:
            if "method" not in message:
                self._on_reply(message)
            elif "id" in message:
                self._on_callback(message)
            else:
                self._on_notification(message["method"], message["params"])

    def _on_reply(self, reply: Json) -> None:
        if reply["id"] is None:
            raise ValueError(reply["error"]["message"])
        if request := self._requests.pop(reply["id"], None):
            request.end(reply=reply)

    def _on_callback(self, message: Json) -> None:
        if message["method"] == "ping":
            return self.child.write(to_line({"id": message["id"], "result": None}))
        served = message["params"].get("for")
        callback = self._callbacks[message["id"]] = Callback(self, message, self._requests.get(served))
        if callback.request:
            callback.request.receive(callback)
        else:
            self.serve_worker(callback)

    def _on_notification(self, method: str, params: Json) -> None:
        if method == "recorded":
            for call in params["calls"]:
                self.unrecorded.pop(call, None)
        elif method == "released":
            for number in params["locals"]:
                self.locals.pop(number, None)
        elif method != "cancel":
            raise ValueError(f"it sent `{method}`, which this SDK does not know")
        elif callback := self._callbacks.get(params["id"]):
            callback.signal.set()

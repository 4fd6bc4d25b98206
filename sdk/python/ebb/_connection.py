"""JSON-RPC with one child: the program's requests, and the child's callbacks."""

from __future__ import annotations

import asyncio
import itertools
import json
import queue
import threading
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Protocol

from ._child import Child, Launch
from ._errors import EffectError, invalid
from ._records import Json
from ._values import SURROGATE, Locals, Payload

_MAX_LINE = 512 << 20

# Guards the session, its connections and their calls. Nothing waits or runs a handler while holding it.
# It is reentrant for the sake of signal handlers.
LOCK = threading.RLock()

# The callback whose code is running.
CURRENT: ContextVar[Callback | None] = ContextVar("ebb.callback", default=None)


def enclosing_callback() -> Callback | None:
    """What a request that is made now is within."""
    callback = CURRENT.get()
    while callback and callback.answered and callback.method != "scope.body":
        callback = callback.outer
    return callback


def to_line(message: dict[str, Json]) -> bytes:
    try:
        text = json.dumps({"jsonrpc": "2.0", **message}, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    except (TypeError, ValueError) as error:
        raise invalid(f"an argument is of the wrong type: {error}") from None
    line = (text if text.isascii() else SURROGATE.sub("\ufffd", text)).encode() + b"\n"
    if len(line) > _MAX_LINE:
        raise EffectError("EFFECT_LIMIT_EXCEEDED", f"a value takes more than {_MAX_LINE >> 20} MiB as JSON")
    return line


@dataclass(eq=False)
class News:
    """What a send came to, kept until a child has made it durable."""

    params: dict[str, Json]
    locals: Locals


class Request:
    """A call of the program. It is over once it has its reply, or is lost, and all of its callbacks are answered.

    Waiting for it takes nothing away, so an interrupt or a cancellation at any point loses no message.
    """

    connection: Connection

    def __init__(self, method: str, params: dict[str, Json] | None = None, *, signal: threading.Event | None = None,
                 on_end: Callable[[Request], None] | None = None) -> None:
        self.id = 0
        self.method = method
        self.params = dict(params or {})
        self.locals: Locals = {}
        self.signal = signal
        self.within: Callback | None = None
        # The exceptions of callbacks by id, shared with the requests around this one.
        self.thrown: dict[int, BaseException] = {}
        # For `effect.run`: the caller's own input, the executor's own output, and the latest send.
        self.input: Any = None
        self.output: Any = None
        self.execution: Callback | None = None
        self.reply: dict[str, Json] | None = None
        # How the child ended, if it did so before it replied.
        self.lost: str | None = None
        self.unanswered: dict[int, Callback] = {}
        self._on_end = on_end
        self._abandoned = False
        self._bell: queue.SimpleQueue[None] = queue.SimpleQueue()
        self._awaited: asyncio.Future[None] | None = None

    @property
    def ended(self) -> bool:
        return self.reply is not None or self.lost is not None

    def next_callback(self) -> Callback | None:
        """Waits for a callback that nobody has in hand. None once the request is over."""
        while True:
            callback, is_over = self._look()
            if callback or is_over:
                return callback
            self._bell.get()

    async def next_callback_async(self) -> Callback | None:
        while True:
            self._awaited = asyncio.get_running_loop().create_future()
            callback, is_over = self._look()
            if callback or is_over:
                return callback
            await self._awaited

    def _look(self) -> tuple[Callback | None, bool]:
        with LOCK:
            waiting = (callback for callback in self.unanswered.values() if not callback.detached)
            return next(waiting, None), self.ended and not self.unanswered

    def abandon(self) -> None:
        """Its caller has gone. Callbacks are answered at once from now on, so that the child waits for none."""
        with LOCK:
            self._abandoned = True
            for callback in list(self.unanswered.values()):
                if not callback.detached:
                    callback.give_up("its caller was interrupted")

    def relay_signal(self) -> None:
        if self.method == "scope.rollback" and self.signal and self.signal.is_set() and not self.ended:
            self.connection.notify("cancel", {"id": self.id})

    def receive(self, callback: Callback) -> None:
        self.unanswered[callback.id] = callback
        if callback.method == "effect.execute":
            self.execution = callback
        if self._abandoned:
            self.abandon()
        else:
            self.wake()

    def end(self, *, reply: dict[str, Json] | None = None, lost: str | None = None) -> None:
        self.reply, self.lost = reply, lost
        if self._on_end:
            self._on_end(self)
        self.wake()

    def wake(self) -> None:
        awaited = self._awaited
        if awaited is None:
            return self._bell.put(None)
        try:
            awaited.get_loop().call_soon_threadsafe(_resolve, awaited)
        except RuntimeError:  # The caller's loop is closed.
            self.abandon()


def _resolve(awaited: asyncio.Future[None]) -> None:
    if not awaited.done():
        awaited.set_result(None)


class Callback:
    """A call of the child. Only its first answer counts."""

    def __init__(self, connection: Connection, message: Json, request: Request | None) -> None:
        self.connection = connection
        self.id: int = message["id"]
        self.method: str = message["method"]
        self.params: dict[str, Json] = message.get("params") or {}
        self.request = request
        self.outer: Callback | None = request.within if request else None
        self.thrown: dict[int, BaseException] = request.thrown if request else {}
        self.signal = threading.Event()
        # The program's code has been entered.
        self.begun = False
        # A thread or a task other than its request's caller has it in hand, and will answer.
        self.detached = False
        self.answered = False
        # The `data` of its answer, if that is an error.
        self.failure: dict[str, Json] | None = None
        # For the body of a plain `with`: the event loop that its end will block.
        self.blocks: asyncio.AbstractEventLoop | None = None

    @property
    def is_send(self) -> bool:
        return "send" in self.params

    def succeed(self, result: Payload) -> None:
        self._answer({"result": result.json}, result.locals)

    def fail(self, message: str, data: dict[str, Json]) -> None:
        self._answer({"error": {"code": -32000, "message": message, "data": data}}, {})

    def give_up(self, reason: str) -> None:
        """Answers for code that was never begun, or that will not end."""
        message = f"it was {'cut short' if self.begun else 'not begun'}: {reason}"
        self.fail(message, {"code": "CancelledError", "unknown": self.begun and self.is_send})

    def _answer(self, answer: dict[str, Json], kept: Locals) -> None:
        line = to_line({"id": self.id, **answer})
        news = News({"send": self.params["send"], **answer}, kept) if self.is_send else None
        with LOCK:
            if self.answered:
                return
            if self.request:
                self.request.relay_signal()
            self.connection.locals.update(kept)
            self.failure = answer.get("error", {}).get("data")
            self.answered = True
            self.connection.answer(self, line, news)
            if self.request:
                self.request.unanswered.pop(self.id, None)
                if self.request.ended:
                    self.request.wake()


class Owner(Protocol):
    def retire(self, connection: Connection) -> None:
        """The child has ended, or is of no use."""

    def give_news(self, news: News) -> None:
        """A send has ended after its child."""


class Connection:
    def __init__(self, launch: Launch, owner: Owner) -> None:
        self.child = Child(launch)
        self.locals: Locals = {}
        self.unrecorded: dict[int, News] = {}
        self.initialized = False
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

    def answer(self, callback: Callback, line: bytes, news: News | None) -> None:
        self.child.write(line)
        self._callbacks.pop(callback.id, None)
        if news and self.retired:
            self._owner.give_news(news)
        elif news:
            self.unrecorded[callback.id] = news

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

"""The program's requests, and the child's callbacks that serve them."""

from __future__ import annotations

import asyncio
import queue
import threading
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ._errors import invalid
from ._lines import to_line, SURROGATE
from ._tags import Json
from ._values import Locals, Payload, decode, encode

if TYPE_CHECKING:
    from ._connection import Connection

# These parameters have been encoded, within the limits. Any other that nested too deeply would end the child.
_STRUCTURED = ("input", "inputs", "output", "result", "error", "receipt", "scope")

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


@dataclass(eq=False)
class Answer:
    """That of a send is kept until a child has made it durable. For a later child it is news."""

    fields: dict[str, Json]
    locals: Locals
    line: bytes
    send: str | None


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
        for name, value in self.params.items():
            if name not in _STRUCTURED and not isinstance(value, str | int | float | None):
                raise invalid(f"`{name}` cannot be a {type(value).__name__}")
            if name == "key" and isinstance(value, str) and SURROGATE.search(value):
                raise invalid("a key must be valid Unicode")
        self.locals: Locals = {}
        self.signal = signal
        self.within: Callback | None = None
        # The exceptions of callbacks by id, shared with the requests around this one.
        self.thrown: dict[int, BaseException] = {}
        # For `effect.run`: the caller's own input, the executor's own output, and the latest send.
        self.input: Any = None
        self.stored_input: Json = None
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

    def input_as_stored(self) -> Any:
        """The caller's own input, unless it has been changed since the call."""
        is_same = self.locals or encode(self.input).json == self.stored_input
        return self.input if is_same else decode(self.stored_input, {})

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
        if callback.method == "effect.execute" and self.method == "effect.run":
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
        self.answer: Answer | None = None
        # For the body of a plain `with`: the event loop that its end will block.
        self.blocks: asyncio.AbstractEventLoop | None = None

    @property
    def is_send(self) -> bool:
        return "send" in self.params

    def begin(self) -> None:
        """Raises if it has been given up, since the child was then told that nothing was sent."""
        with LOCK:
            if self.answer:
                raise RuntimeError("its caller has given it up")
            self.begun = True

    def succeed(self, result: Payload) -> None:
        self._answer({"result": result.json}, result.locals)

    def fail(self, message: str, data: dict[str, Json]) -> None:
        self._answer({"error": {"code": -32000, "message": message, "data": data}}, {})

    def give_up(self, reason: str) -> None:
        """Answers for code that was never begun, or that will not end."""
        message = f"it was {'cut short' if self.begun else 'not begun'}: {reason}"
        self.fail(message, {"code": "CancelledError", "unknown": self.begun and self.is_send})

    def _answer(self, fields: dict[str, Json], kept: Locals) -> None:
        """If an interrupt cuts this short, the next call completes it, with the first answer."""
        answer = self.answer or Answer(fields, kept, to_line({"id": self.id, **fields}), self.params.get("send"))
        with LOCK:
            self.answer = self.answer or answer
            if not self.answered:
                if self.request:
                    self.request.relay_signal()
                self.connection.answer(self.id, self.answer)
                self.answered = True
            if self.request:
                self.request.unanswered.pop(self.id, None)
                if self.request.ended:
                    self.request.wake()

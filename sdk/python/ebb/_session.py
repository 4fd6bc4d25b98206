"""What outlives a child: the settings, the definitions, the worker's orders, and news that is not yet durable."""

from __future__ import annotations

import logging
import os
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

from ._child import Launch
from ._connection import Connection
from ._errors import EffectError, invalid
from ._exchanges import LOCK, Answer, Callback, Request, enclosing_callback
from ._lines import to_line
from ._tags import Json

_PROTOCOL = 1
# In seconds. A child that served for less than `_HEALTHY_LIFE` counts as a failure to start one.
_HEALTHY_LIFE = 0.5
_FIRST_PAUSE = 0.1
_LONGEST_PAUSE = 5.0
_EXIT_PATIENCE = 10.0

log = logging.getLogger("ebb")


@dataclass(frozen=True)
class WorkerOrders:
    concurrency: int
    serve: Callable[[Callback], None]


class Session:
    """The one of this process. It starts a child when one is needed."""

    def __init__(self) -> None:
        self._settings: dict[str, Json] = {}
        self._definitions: list[dict[str, Json]] = []
        self._launch: Launch | None = None
        self._connection: Connection | None = None
        self._worker: WorkerOrders | None = None
        # Each piece with the latest request that gave it to a child.
        self._news: dict[Answer, Request | None] = {}
        self._timer: threading.Timer | None = None
        self._pause = 0.0

    def configure(self, settings: dict[str, Json]) -> None:
        to_line(settings)
        with LOCK:
            settings = self._settings | settings
            if settings == self._settings:
                return
            if self._live() or self._has_work():
                raise invalid("the ledger is already open: call configure() before its first use, or after close()")
            self._settings, self._launch = settings, None

    def define(self, definition: dict[str, Json]) -> None:
        to_line(definition)
        with LOCK:
            self._definitions.append(definition)
            if self._connection:
                self._connection.notify("effect.define", definition)

    def send(self, request: Request) -> None:
        with LOCK:
            within = enclosing_callback()
            if within and within.connection is not self._live():
                if request.method in ("effect.run", "effect.queue", "scope.run"):
                    raise EffectError("EFFECT_SCOPE_TERMINAL", "the enclosing scope takes no more effects: its `ebb "
                                      "sdk` has ended, or belongs to the process that this one was forked from")
                within = None
            self._connect().send(request, within)

    def start_worker(self, orders: WorkerOrders, request: Request) -> None:
        with LOCK:
            connection = self._connect()
            self._worker = orders
            connection.serve_worker = orders.serve
            connection.send(request)

    def stop_worker(self, request: Request) -> None:
        with LOCK:
            self._worker = None
            if connection := self._live():
                connection.send(request)
            else:
                request.end(reply={"result": None})

    def close(self) -> None:
        with LOCK:
            self._live()
            if self._news:
                self._connect()
            giving = [request for request in self._news.values() if request]
        for request in giving:
            request.next_callback()
        with LOCK:
            if self._news:
                log.warning("the ledger could not be told what %d sends came to, so they stay unknown", len(self._news))
            connection = self._connection
            self._forget_child()
            self._launch = None
            if connection:
                connection.retired = True
                connection.child.hang_up()
        if connection:
            connection.child.wait(_EXIT_PATIENCE)

    def retire(self, connection: Connection) -> None:
        if connection.retired:
            return
        connection.child.hang_up()
        self._news.update(dict.fromkeys(connection.unrecorded.values()))
        self._connection, connection.retired = None, True
        if connection.initialized_at is not None and time.monotonic() - connection.initialized_at > _HEALTHY_LIFE:
            self._pause = 0.0
        self._resume_later()

    def give_news(self, news: Answer) -> None:
        self._news[news] = None
        if self._connection:
            self._send_news(self._connection, news)
        else:
            self._resume_later()

    def after_fork(self) -> None:
        if self._connection:
            self._connection.disown()
        self._forget_child()

    def _forget_child(self) -> None:
        self._connection = self._worker = self._timer = None
        self._news, self._pause = {}, 0.0

    def _has_work(self) -> bool:
        return bool(self._news or self._worker)

    def _live(self) -> Connection | None:
        if self._connection and not self._connection.is_alive():
            self.retire(self._connection)
        return self._connection

    def _connect(self) -> Connection:
        if connection := self._live():
            return connection
        try:
            launch = self._launch or Launch()
            connection = Connection(launch, self)
        except OSError as error:
            raise EffectError("EFFECT_STORE_UNAVAILABLE", f"`ebb sdk` could not be started: {error}") from error
        try:
            self._introduce(connection, launch)
        except BaseException:
            self.retire(connection)
            raise
        self._connection = connection
        return connection

    def _introduce(self, connection: Connection, launch: Launch) -> None:
        connection.send(Request("initialize", {"protocol": _PROTOCOL, "identity": launch.identity, **self._settings},
                                on_end=lambda request: self._on_initialized(request, launch)))
        for definition in self._definitions:
            connection.notify("effect.define", definition)
        for news in self._news:
            self._send_news(connection, news)
        if self._worker:
            connection.serve_worker = self._worker.serve
            connection.send(Request("worker.start", {"concurrency": self._worker.concurrency}, on_end=_log_refusal))

    def _on_initialized(self, request: Request, launch: Launch) -> None:
        connection = request.connection
        if request.reply and "result" in request.reply:
            connection.initialized_at = time.monotonic()
            launch.identity = request.reply["result"]["identity"]
            if connection is self._connection:
                self._launch = launch
        elif request.reply:
            connection.refuse_requests(request.reply)
            self.retire(connection)

    def _send_news(self, connection: Connection, news: Answer) -> None:
        request = Request("news", {"send": news.send, **news.fields},
                          on_end=lambda ended: self._on_news_end(ended, news))
        request.locals = news.locals
        connection.send(request)
        self._news[news] = request

    def _on_news_end(self, request: Request, news: Answer) -> None:
        if request.reply is None or request.connection.initialized_at is None or news not in self._news:
            return
        if request.reply.get("error", {}).get("data", {}).get("code") == "EFFECT_STORE_UNAVAILABLE":
            self._news[news] = None
            self._resume_later()
        else:
            _log_refusal(request)
            del self._news[news]

    def _resume_later(self) -> None:
        if self._has_work() and not self._timer:
            self._timer = threading.Timer(self._pause, self._resume)
            self._timer.daemon = True
            self._timer.start()
            self._pause = min(max(self._pause * 2, _FIRST_PAUSE), _LONGEST_PAUSE)

    def _resume(self) -> None:
        with LOCK:
            self._timer = None
            if not self._has_work():
                return
            try:
                connection = self._connect()
            except EffectError as error:
                log.warning("%s", error)
                return self._resume_later()
            for news in [news for news, request in self._news.items() if request is None]:
                self._send_news(connection, news)


def _log_refusal(request: Request) -> None:
    if request.reply and "error" in request.reply:
        log.warning("`%s` failed: %s", request.method, request.reply["error"]["message"])


SESSION = Session()


def _after_fork() -> None:
    SESSION.after_fork()
    LOCK.release()


os.register_at_fork(before=LOCK.acquire, after_in_parent=LOCK.release, after_in_child=_after_fork)

"""What a piece of work runs in: its cancellation, and the call by which Ebb knows its zones and boundary."""

from __future__ import annotations

import contextlib
import contextvars
import threading
from collections.abc import Callable, Iterator

from ._errors import CANCELLED, InvokeError
from ._threads import refuse_to_block_the_loop

_cancelling = threading.Lock()


class Context:
    def __init__(self) -> None:
        self.inside_change = False
        self._reason: str | None = None
        self._watchers: list[Callable[[], object]] = []

    @property
    def cancelled(self) -> bool:
        return self._reason is not None

    def throw_if_cancelled(self) -> None:
        if self._reason is not None:
            error = InvokeError(CANCELLED, self._reason)
            error.unknown = True
            raise error

    def sleep(self, seconds: float) -> None:
        """Raises as soon as the context is cancelled."""
        refuse_to_block_the_loop()
        woken = threading.Event()
        with self._watching(woken.set):
            woken.wait(min(seconds, threading.TIMEOUT_MAX))
        self.throw_if_cancelled()

    def mark_applied(self) -> None:
        """Says that this call has changed the outside world, so that a later error does not deny it."""
        error = InvokeError("ERR_CONTEXT_MISSING",
                            "mark_applied() is outside any call: pass on the context that `invoke` was given")
        error.unknown = True
        raise error

    def _within(self) -> int | None:
        """The call that a request in this context names."""
        return None

    def _cancel(self, reason: str | None) -> None:
        with _cancelling:
            if self._reason is not None:
                return
            self._reason = reason or "cancelled"
            watchers = list(self._watchers)
        for watcher in watchers:
            watcher()

    @contextlib.contextmanager
    def _watching(self, on_cancel: Callable[[], object]) -> Iterator[None]:
        """`on_cancel` is called once at most, on any thread, and must not wait."""
        with _cancelling:
            self._watchers.append(on_cancel)
            was_cancelled = self.cancelled
        try:
            if was_cancelled:
                on_cancel()
            yield
        finally:
            with _cancelling:
                self._watchers.remove(on_cancel)


class RootContext(Context):
    """Has no zone and no boundary, whatever surrounds the code that made it."""

    def mark_applied(self) -> None:
        """It is part of no change."""

    def cancel(self, reason: str | None = None) -> None:
        self._cancel(reason and str(reason))


AMBIENT = contextvars.ContextVar("ebb.controller.context", default=Context())

"""An iterator of the user's that Ebb advances, one call at a time."""

from __future__ import annotations

import contextlib
import contextvars
import threading
import weakref
from collections.abc import AsyncIterator, Callable, Iterator
from typing import Any

from ._contexts import AMBIENT
from ._functions import settled
from ._streams import STREAMS_READ, Stream


class Source:
    """Its code keeps one set of context variables from step to step, although the thread changes."""

    def __init__(self, iterator: Iterator[Any] | AsyncIterator[Any]) -> None:
        self.iterator: Any = iterator
        self._is_async = not isinstance(iterator, Iterator)
        self._variables = contextvars.copy_context()
        self._turn = threading.Lock()

    def advance(self) -> Any:
        """Raises StopIteration at the end."""
        try:
            return self._resume(lambda: settled(anext(self.iterator)) if self._is_async else next(self.iterator))
        except StopAsyncIteration:
            raise StopIteration from None

    def close(self) -> None:
        close = getattr(self.iterator, "aclose" if self._is_async else "close", lambda: None)
        self._resume(lambda: settled(close()))

    def _resume(self, step: Callable[[], Any]) -> Any:
        with self._turn:
            self._variables.run(AMBIENT.set, AMBIENT.get())
            return self._variables.run(step)


class StreamSource(Source):
    """If it is closed early, so are the streams that it has been reading, which Python's `for` would leave open."""

    def __init__(self, iterator: Iterator[Any] | AsyncIterator[Any], on_close: Callable[[], None]) -> None:
        super().__init__(iterator)
        self._on_close = on_close
        self._inputs: weakref.WeakSet[Stream] = weakref.WeakSet()
        self._variables.run(STREAMS_READ.set, self._inputs)

    def advance(self) -> Any:
        try:
            return super().advance()
        except BaseException:  # It ended by itself, and leaves the rest to a later step.
            self._inputs.clear()
            raise

    def close(self) -> None:
        self._on_close()
        with contextlib.ExitStack() as afterwards:
            for stream in self._resume(lambda: list(self._inputs)):
                afterwards.callback(stream.close)
            super().close()

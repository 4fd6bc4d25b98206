"""Waits for a request and serves its callbacks, on a thread or in a task.

An interrupted caller either leaves at once (`call`), or first sees its undos through (`finish`).
"""

from __future__ import annotations

import asyncio
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from ._exchanges import Request
from ._failures import result_of
from ._jobs import Job
from ._session import SESSION
from ._tags import Json

T = TypeVar("T")

_SIGNAL_INTERVAL = 0.01


def call(request: Request, *, on_threads: bool = False) -> Json:
    try:
        SESSION.send(request)
        while callback := request.next_callback():
            if on_threads:
                Job(callback).detach(None)
            else:
                Job(callback).run()
    except BaseException:
        request.abandon()
        raise
    return result_of(request)


async def call_async(request: Request) -> Json:
    try:
        SESSION.send(request)
        while callback := await request.next_callback_async():
            if request.method in ("effect.run", "effect.queue"):
                await Job(callback).run_in_task()
            else:
                Job(callback).detach(asyncio.get_running_loop())
    except BaseException:
        request.abandon()
        raise
    return result_of(request)


def finish(request: Request, *, was_interrupted: bool = False) -> None:
    """Raises a first interrupt once the request is over. A second leaves what remains to the worker."""
    try:
        _serve(request)
    except BaseException:
        try:
            if not was_interrupted:
                _serve(request)
        finally:
            request.abandon()
        raise


def _serve(request: Request) -> None:
    while callback := request.next_callback():
        if callback.begun or callback.answer:
            callback.give_up("its caller was interrupted")
        else:
            Job(callback).run()


async def finish_async(request: Request) -> None:
    """Raises a cancellation once the request is over, however often it is repeated: AnyIO does so at every wait."""
    cancellation = None
    try:
        while True:
            try:
                callback = await request.next_callback_async()
            except asyncio.CancelledError as error:
                cancellation = error
                continue
            if callback is None:
                break
            Job(callback).detach(asyncio.get_running_loop())
    finally:
        request.abandon()
    if cancellation:
        raise cancellation


@dataclass(frozen=True)
class Operation(Generic[T]):
    """A request with the reader of its result, for a blocking call and its awaitable form alike."""

    request: Request
    read: Callable[[Json], T]

    def call(self, *, on_threads: bool = False) -> T:
        return self.read(call(self.request, on_threads=on_threads))

    async def call_async(self) -> T:
        return self.read(await call_async(self.request))

    def finish(self) -> T:
        try:
            self._send()
        except BaseException:
            self.request.abandon()
            raise
        finish(self.request)
        return self.read(result_of(self.request))

    async def finish_async(self) -> T:
        self._send()
        await finish_async(self.request)
        return self.read(result_of(self.request))

    def _send(self) -> None:
        SESSION.send(self.request)
        if self.request.signal:
            threading.Thread(target=self._watch, args=(self.request.signal,), name="ebb-signal", daemon=True).start()

    def _watch(self, signal: threading.Event) -> None:
        """Each answer relays the signal too. This is for a rollback that is still waiting to begin."""
        while not self.request.ended and not signal.is_set():
            time.sleep(_SIGNAL_INTERVAL)
        self.request.relay_signal()

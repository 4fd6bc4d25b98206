"""The worker of this process."""

from __future__ import annotations

import asyncio
import contextlib
import os
from collections.abc import Iterator
from concurrent.futures import Future

from ._errors import invalid
from ._exchanges import LOCK, Callback, Request, enclosing_callback
from ._failures import result_of
from ._jobs import Job
from ._loops import running_loop
from ._session import SESSION, WorkerOrders

_current: _Shift | None = None


class _Shift:
    """The worker from its start to its stop, through any number of children."""

    def __init__(self, concurrency: int) -> None:
        self.orders = WorkerOrders(concurrency, lambda callback: Job(callback).detach(self.loop))
        self.loop = running_loop()
        self.stopped: Future[None] = Future()
        self.stopped.set_running_or_notify_cancel()  # So that a cancelled waiter cannot cancel it.
        self._process = os.getpid()
        self._watcher = self.loop.create_task(self._stop_with_loop()) if self.loop else None

    def begin_to_stop(self) -> None:
        global _current
        with LOCK:
            if _current is self:
                _current = None
                SESSION.stop_worker(Request("worker.stop", on_end=lambda _: self.stopped.set_result(None)))

    def stop(self) -> None:
        if (self.loop and self.loop is running_loop()) or _is_workers(enclosing_callback()):
            raise invalid("this call would wait for ever for the worker, whose handler or event loop it is made in. "
                          "In a loop, use ebb.aio.start_worker() and ebb.aio.close()")
        self.begin_to_stop()
        # A loop that stands still will not end the units that it has.
        if self._process == os.getpid() and (self.loop is None or self.loop.is_running()):
            self.stopped.result()

    async def stop_async(self) -> None:
        if _is_workers(enclosing_callback()):
            raise invalid("this call would wait for ever for the worker, whose handler it is made in")
        self.begin_to_stop()
        await asyncio.wrap_future(self.stopped)

    async def _stop_with_loop(self) -> None:
        """asyncio.run() cancels this task at its end, and runs the loop until it returns."""
        try:
            await asyncio.wrap_future(self.stopped)
        except asyncio.CancelledError:
            self.begin_to_stop()
            await asyncio.wrap_future(self.stopped)
            raise


def _is_workers(callback: Callback | None) -> bool:
    while callback and callback.outer:
        callback = callback.outer
    return bool(callback and not callback.request and not callback.answered)


class Worker:
    """Settles unknown outcomes, finishes rollbacks, and undoes what dead processes left open."""

    def __init__(self, shift: _Shift) -> None:
        self._shift = shift

    def stop(self) -> None:
        """Returns once the units in hand have ended."""
        self._shift.stop()

    def wait(self) -> None:
        """Returns once the worker is stopped. A program that is only a worker ends with this."""
        self._shift.stopped.result()


class AsyncWorker:
    """A Worker whose methods are awaitable."""

    def __init__(self, shift: _Shift) -> None:
        self._shift = shift

    async def stop(self) -> None:
        await self._shift.stop_async()

    async def wait(self) -> None:
        await asyncio.wrap_future(self._shift.stopped)


@contextlib.contextmanager
def _starting(concurrency: int) -> Iterator[tuple[_Shift, Request]]:
    global _current
    request = Request("worker.start", {"concurrency": concurrency})
    with LOCK:
        running = _current
        shift = _current = running or _Shift(concurrency)
    try:
        SESSION.start_worker(shift.orders, request)
        yield shift, request
        result_of(request)
    except BaseException:
        if not running:
            shift.begin_to_stop()
        raise


def start_worker(*, concurrency: int = 16) -> Worker:
    """Starts this process's one worker, unless it is running. It does not keep the program alive."""
    with _starting(concurrency) as (shift, request):
        request.next_callback()
    return Worker(shift)


async def start_worker_async(*, concurrency: int = 16) -> AsyncWorker:
    with _starting(concurrency) as (shift, request):
        await request.next_callback_async()
    return AsyncWorker(shift)


def stop_any_worker() -> None:
    if shift := _current:
        shift.stop()


def _forget_worker() -> None:
    global _current
    _current = None


os.register_at_fork(after_in_child=_forget_worker)

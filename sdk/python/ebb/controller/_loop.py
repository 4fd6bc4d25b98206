"""The one event loop of a host's coroutines. It is imported with the first of them, since asyncio loads slowly."""

from __future__ import annotations

import asyncio
import queue
import threading
from collections.abc import Awaitable
from typing import Any

from ._contexts import AMBIENT
from ._threads import LOOP_THREAD

_loop = asyncio.new_event_loop()
threading.Thread(target=_loop.run_forever, name=LOOP_THREAD, daemon=True).start()


def wait_for(awaitable: Awaitable[Any]) -> Any:
    """Cancels its task if the ambient context is cancelled."""
    context = AMBIENT.get()
    outcomes: queue.SimpleQueue[tuple[Any, BaseException | None]] = queue.SimpleQueue()

    async def run() -> None:
        task = asyncio.current_task()
        assert task
        cancel = task.cancel
        try:
            with context._watching(lambda: _loop.call_soon_threadsafe(cancel)):
                outcomes.put((await awaitable, None))
        except BaseException as error:  # A SystemExit that left the task would end the loop.
            outcomes.put((None, error))

    running = asyncio.run_coroutine_threadsafe(run(), _loop)  # Holds the task, which the loop does only weakly.
    result, error = outcomes.get()
    del running
    if isinstance(error, asyncio.CancelledError):
        context.throw_if_cancelled()
    if error is not None:
        raise error
    return result

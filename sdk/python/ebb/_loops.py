"""The event loop on which a coroutine runs when its caller has none."""

from __future__ import annotations

import asyncio
import functools
import os
import threading

from ._exchanges import LOCK

Loop = asyncio.AbstractEventLoop


def running_loop() -> Loop | None:
    try:
        return asyncio.get_running_loop()
    except RuntimeError:
        return None


def loop_or_spare(loop: Loop | None) -> Loop:
    if loop and loop.is_running():
        return loop
    with LOCK:
        return _spare_loop(os.getpid())


@functools.cache
def _spare_loop(process: int) -> Loop:
    """One for the life of a process, since a client's pooled connections belong to the loop that made them."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="ebb-loop", daemon=True).start()
    return loop

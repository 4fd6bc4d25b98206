"""The threads on which calls run."""

from __future__ import annotations

import queue
import threading
from collections.abc import Callable

Job = Callable[[], object]

LOOP_THREAD = "ebb-host-loop"
_MAX_IDLE = 64
_idle: list[queue.SimpleQueue[Job]] = []


def run_on_thread(job: Job) -> None:
    """Never waits for one, since the busy ones may be waiting for this very job."""
    try:
        inbox = _idle.pop()
    except IndexError:
        inbox = queue.SimpleQueue()
        threading.Thread(target=_work, args=(inbox,), name="ebb-call", daemon=True).start()
    inbox.put(job)


def _work(inbox: queue.SimpleQueue[Job]) -> None:
    while True:
        inbox.get()()
        if len(_idle) >= _MAX_IDLE:
            return
        _idle.append(inbox)


def refuse_to_block_the_loop() -> None:
    if threading.current_thread().name == LOOP_THREAD:
        raise RuntimeError("this call blocks, and would stop every coroutine of the host: "
                           "in `async def`, make it with `await asyncio.to_thread(function, ...)`")

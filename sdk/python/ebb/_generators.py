"""Refuses a `with` whose boundary would not enclose its block.

A generator shares its consumer's context. A boundary that is open across a `yield` would take the consumer's effects
for its own, and might end late, out of order or never.
"""

from __future__ import annotations

import inspect
from types import FrameType

from ._causes import package_of
from ._errors import invalid

# These enter a block on behalf of their caller.
_ENTERING = ("__enter__", "__aenter__", "enter_context", "enter_async_context")
# These run a block in place of a generator's one `yield`, and always resume the generator.
_DRIVERS = ("contextlib", "_pytest")
_THREAD_POOLS = ("anyio", "concurrent")


def check_block(frame: FrameType | None) -> None:
    """`frame` is that of the boundary's `__enter__` or `__aenter__`."""
    while frame:
        if frame.f_code.co_flags & (inspect.CO_GENERATOR | inspect.CO_ASYNC_GENERATOR):
            if not frame.f_back or package_of(frame.f_back) not in _DRIVERS:
                raise invalid(f"{frame.f_code.co_qualname} is a generator, so a boundary in it would take in its "
                              "consumer's effects: open the boundary in a function that it calls, or around the loop")
        elif package_of(frame) in _THREAD_POOLS:
            raise invalid("a boundary that a thread pool enters does not reach the code that is to run in it: "
                          "make a FastAPI dependency `async def`, with `async with`")
        elif frame.f_code.co_name not in _ENTERING:
            return
        frame = frame.f_back

"""Reads other people's exceptions: their causes, classes, frames and attributes."""

from __future__ import annotations

import inspect
import traceback
from collections.abc import Iterator
from types import FrameType
from typing import Any

from ._errors import EffectError


def causes(error: BaseException, handled: BaseException | None) -> Iterator[BaseException]:
    """The error and all that led to it. Python chains `handled` to a call's errors, but it is no cause."""
    seen = {id(error)}
    waiting = [error]
    while waiting:
        error = waiting.pop()
        yield error
        if isinstance(error, EffectError) and error.code == "EFFECT_REFUSED":
            continue
        context = None if error.__context__ is handled else error.__context__
        members = error.exceptions if isinstance(error, BaseExceptionGroup) else ()
        for cause in (error.__cause__, context, attribute(error, "reason"), *error.args, *members):
            if isinstance(cause, BaseException) and id(cause) not in seen:
                seen.add(id(cause))
                waiting.append(cause)


def frames(error: BaseException, *packages: str) -> list[FrameType]:
    """Those of these packages that the error passed through."""
    return [frame for frame, _ in traceback.walk_tb(error.__traceback__) if package_of(frame) in packages]


def package_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__")).partition(".")[0]


def own_code(error: BaseException) -> object:
    """Runs no property, since aiohttp's warns."""
    return inspect.getattr_static(error, "code", None)


def attribute(holder: Any, *path: str) -> Any:
    """None also where a property raises, as some do on an error that has no response."""
    try:
        for name in path:
            holder = getattr(holder, name)
    except Exception:
        return None
    return holder

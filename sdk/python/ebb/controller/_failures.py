"""Exceptions as the protocol's errors, and back."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Mapping
from typing import Any

from .._causes import attribute, causes
from .._doubt import data_leaves_doubt, leaves_doubt
from .._errors import EffectError
from .._tags import Json
from ._errors import InvokeError

_MAX_CAUSES = 8
_ORIGIN = "_ebb_origin"


def is_unknown(error: BaseException, handled: BaseException | None) -> bool:
    """`handled` was being handled when the call began."""
    return leaves_doubt(error, handled) or any(
        attribute(cause, "unknown") is True or data_leaves_doubt(attribute(cause, "data"), handled)
        for cause in causes(error, handled) if _is_invoke_error(cause))


def describe(error: BaseException, call: int, encode: Callable[[Any], Json], depth: int = 0) -> dict[str, Json]:
    described: dict[str, Json] = {"message": _message_of(error)}
    if isinstance(error, EffectError) and error.code == "EFFECT_LIMIT_EXCEEDED":
        described["code"] = error.code
    elif _is_invoke_error(error):
        described["code"] = attribute(error, "code")
        try:
            if (data := attribute(error, "data")) is not None:
                described["data"] = encode(data)
        except Exception as obstacle:
            described["message"] += f" (its data is left out: {obstacle})"
    within, request = vars(error).get(_ORIGIN, (None, None))
    if within == call:
        described["thrown"] = request
    if error.__cause__ is not None and depth < _MAX_CAUSES:
        described["cause"] = describe(error.__cause__, call, encode, depth + 1)
    return described


def rebuild(described: Json, thrown: Mapping[int, BaseException], decode: Callable[[Json], Any]) -> BaseException:
    """`thrown` has the exceptions of calls, by their ids."""
    if (own := thrown.get(described.get("thrown"))) is not None:
        return own
    error = InvokeError(described.get("code") or "INTERNAL_ERROR", described["message"], decode(described.get("data")))
    error.unknown = bool(described.get("unknown"))
    if described.get("cause"):
        error.__cause__ = rebuild(described["cause"], thrown, decode)
    return error


def note_origin(error: BaseException, within: int | None, request: int) -> None:
    """If that call ends with this exception, Ebb throws the very one that failed the request."""
    vars(error)[_ORIGIN] = within, request


def _is_invoke_error(error: BaseException) -> bool:
    """By name, so that any copy of the class counts."""
    is_named = any(cls.__name__ == "InvokeError" for cls in type(error).__mro__)
    return is_named and isinstance(attribute(error, "code"), str)


def _message_of(error: BaseException) -> str:
    if isinstance(error, SystemExit):
        return f"the controller called sys.exit({'' if error.code is None else repr(error.code)})"
    with contextlib.suppress(Exception):
        if type(error) is KeyError:  # Its text is only the key.
            return f"KeyError: {error}"
        return str(error) or type(error).__name__
    return type(error).__name__

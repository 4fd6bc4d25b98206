"""Which exceptions leave it unknown whether a change happened.

Other people's classes are known by name, so that none of their packages is imported.
"""

from __future__ import annotations

import enum
import inspect
import re
from collections.abc import Iterator, Mapping
from http import HTTPStatus
from typing import Any

from ._errors import EffectError


class _Evidence(enum.Enum):
    NONE = enum.auto()
    DOUBT = enum.auto()
    NOT_SENT = enum.auto()
    # Raised both for a connection that was lost and for one that was never made. Its causes say which.
    CONNECTION = enum.auto()


# By the top package and the name of a class. An exception's nearest base decides.
_CLASSES = {
    **dict.fromkeys([
        "ebb.EffectOutcomeUnknownError",
        "builtins.ConnectionResetError", "builtins.ConnectionAbortedError", "builtins.BrokenPipeError",
        "concurrent.CancelledError", "asyncio.IncompleteReadError",
        "http.IncompleteRead", "http.BadStatusLine", "smtplib.SMTPServerDisconnected",
        "ssl.SSLEOFError", "ssl.SSLZeroReturnError", "ssl.SSLSyscallError",
        "urllib3.ProtocolError", "urllib3.DecodeError",
        "requests.ChunkedEncodingError", "requests.ContentDecodingError", "requests.RetryError",
        "httpx.ReadError", "httpx.WriteError", "httpx.RemoteProtocolError", "httpx.DecodingError",
        "httpcore.ReadError", "httpcore.WriteError", "httpcore.RemoteProtocolError",
        "aiohttp.ClientPayloadError", "aiohttp.HttpProcessingError",
        "botocore.ConnectionClosedError", "botocore.IncompleteReadError", "botocore.ResponseStreamingError",
        # It retries inside, so a refusal may follow a send that was lost.
        "stripe.APIConnectionError",
    ], _Evidence.DOUBT),
    **dict.fromkeys([
        "builtins.ConnectionRefusedError", "socket.gaierror", "ssl.SSLCertVerificationError",
        "urllib3.NewConnectionError", "aiohttp.ClientConnectorError",
    ], _Evidence.NOT_SENT),
}

# Only libpq's words tell a connection that was lost from one that was never made. The server's errors are subclasses.
_LIBPQ_ERRORS = ("psycopg.OperationalError", "psycopg2.OperationalError")
_LIBPQ_NOT_CONNECTED = re.compile(r"connection (to server .* )?failed|connection is bad|could not translate host name")


def leaves_doubt(error: BaseException, handled: BaseException | None) -> bool:
    """`handled` was being handled when the call began. Python chains it to the call's errors, but it is no cause."""
    found = {_evidence(cause) for cause in _causes(error, handled)}
    return _Evidence.DOUBT in found or (_Evidence.CONNECTION in found and _Evidence.NOT_SENT not in found)


def _causes(error: BaseException, handled: BaseException | None) -> Iterator[BaseException]:
    seen = {id(error)}
    waiting = [error]
    while waiting:
        error = waiting.pop()
        yield error
        if isinstance(error, EffectError) and error.code == "EFFECT_REFUSED":
            continue
        context = None if error.__context__ is handled else error.__context__
        members = error.exceptions if isinstance(error, BaseExceptionGroup) else ()
        for cause in (error.__cause__, context, _attribute(error, "reason"), *error.args, *members):
            if isinstance(cause, BaseException) and id(cause) not in seen:
                seen.add(id(cause))
                waiting.append(cause)


def _evidence(error: BaseException) -> _Evidence:
    if not isinstance(error, Exception) or any(map(_is_doubtful_status, _statuses(error))):
        return _Evidence.DOUBT
    if _name(type(error)) in _LIBPQ_ERRORS:
        return _Evidence.NOT_SENT if _LIBPQ_NOT_CONNECTED.match(str(error)) else _Evidence.DOUBT
    for cls in type(error).__mro__:
        if known := _CLASSES.get(_name(cls)):
            return known
        if "Timeout" in cls.__name__ or "TimedOut" in cls.__name__:
            return _Evidence.DOUBT
        if cls.__name__.endswith("ConnectionError"):
            return _Evidence.CONNECTION
    return _Evidence.NONE


def _name(cls: type) -> str:
    return f"{cls.__module__.partition('.')[0]}.{cls.__name__}"


def _statuses(error: BaseException) -> Iterator[Any]:
    response = _attribute(error, "response")
    for holder in (error, response):
        for name in ("status", "status_code", "http_status"):
            yield _attribute(holder, name)
    if isinstance(response, Mapping) and isinstance(metadata := response.get("ResponseMetadata"), Mapping):
        yield metadata.get("HTTPStatusCode")
    if isinstance(code := own_code(error), HTTPStatus):
        yield code


def _is_doubtful_status(status: Any) -> bool:
    return isinstance(status, int) and (status == 408 or 500 <= status <= 599)


def own_code(error: BaseException) -> object:
    """Runs no property, since aiohttp's warns."""
    return inspect.getattr_static(error, "code", None)


def _attribute(holder: Any, name: str) -> Any:
    """None also where a property raises, as some do on an error that has no response."""
    try:
        return getattr(holder, name)
    except Exception:
        return None

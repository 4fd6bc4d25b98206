"""Which exceptions leave it unknown whether a change happened.

Other people's classes are known by name, so that none of their packages is imported.
"""

from __future__ import annotations

import enum
import errno
import re
from collections.abc import Iterator, Mapping
from http import HTTPStatus
from typing import Any

from ._causes import attribute, causes, frames, own_code
from ._classes import short_name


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
        "botocore.HTTPClientError", "botocore.IncompleteReadError", "stripe.APIError", "pymongo.WriteConcernError",
        "psycopg.AdminShutdown", "psycopg.CrashShutdown", "psycopg2.AdminShutdown", "psycopg2.CrashShutdown",
        # These clients retry inside, so a refusal may follow a send that was lost.
        "botocore.ConnectionError", "redis.ConnectionError", "pymongo.ConnectionFailure",
    ], _Evidence.DOUBT),
    **dict.fromkeys([
        "builtins.ConnectionRefusedError", "socket.gaierror", "ssl.SSLCertVerificationError",
        "urllib3.NewConnectionError", "aiohttp.ClientConnectorError",
    ], _Evidence.NOT_SENT),
}

# Only libpq's words tell a connection that was lost from one that was never made. The server's errors are subclasses.
_LIBPQ_ERRORS = ("psycopg.OperationalError", "psycopg2.OperationalError")
_LIBPQ_NOT_CONNECTED = re.compile(r"connection (to server .* )?failed|connection is bad|could not translate host name")

_MYSQL_ERRORS = {"pymysql.MySQLError", "MySQLdb.MySQLError", "mysql.Error"}
# CR_SERVER_GONE_ERROR, CR_SERVER_LOST and CR_SERVER_LOST_EXTENDED
_MYSQL_LOST = (2006, 2013, 2055)
_STATUS_FIELDS = ("status", "status_code", "statusCode", "http_status")
_GRPC_CODES = ("CANCELLED", "DEADLINE_EXCEEDED", "INTERNAL", "UNAVAILABLE")

# These lose a connection, unless they come while it is being made.
_NO_ROUTE = (errno.EHOSTDOWN, errno.EHOSTUNREACH, errno.ENETDOWN, errno.ENETRESET, errno.ENETUNREACH)
_CONNECTING = ("create_connection", "sock_connect")


def leaves_doubt(error: BaseException, handled: BaseException | None) -> bool:
    """`handled` was being handled when the call began."""
    for cause in causes(error, handled):
        evidence = _evidence(cause)
        if evidence is _Evidence.DOUBT or _may_follow_a_send(cause):
            return True
        if evidence is _Evidence.CONNECTION and _Evidence.NOT_SENT not in map(_evidence, causes(cause, handled)):
            return True
    return False


def data_leaves_doubt(data: Any, handled: BaseException | None) -> bool:
    """For what an error was given to carry: a dict, a response or an exception, or a dict with one as its `cause`."""
    for carried in (data, data.get("cause") if isinstance(data, Mapping) else None):
        if isinstance(carried, BaseException) and leaves_doubt(carried, handled):
            return True
        statuses = map(carried.get, _STATUS_FIELDS) if isinstance(carried, Mapping) else _statuses(carried)
        if any(map(_is_doubtful_status, statuses)):
            return True
    return False


def _may_follow_a_send(error: BaseException) -> bool:
    """Whether the client made an earlier try, which may have arrived."""
    if _aws_metadata(error).get("RetryAttempts"):
        return True
    # aiohttp, from 3.10, repeats a request once unless its method forbids that, and then clears this variable.
    for variables in (frame.f_locals for frame in frames(error, "aiohttp")):
        if variables.get("retry_persistent_connection") is False and variables.get("method") not in ("POST", "PATCH"):
            return True
    # urllib3 has the earlier tries in a Retry. A response keeps that, but an error keeps it only in its frames.
    retries = [frame.f_locals.get("retries") for frame in frames(error, "urllib3")]
    retries.append(attribute(error, "response", "raw", "retries"))
    histories = [history for each in retries if isinstance(history := attribute(each, "history"), tuple)]
    if not histories:
        return short_name(type(error)) == "urllib3.MaxRetryError"
    return any(earlier.error is None or _evidence(earlier.error) is not _Evidence.NOT_SENT
               for history in histories for earlier in history)


def _evidence(error: BaseException) -> _Evidence:
    if not isinstance(error, Exception) or any(map(_is_doubtful_status, _statuses(error))) or _has_doubtful_code(error):
        return _Evidence.DOUBT
    if short_name(type(error)) in _LIBPQ_ERRORS:
        return _Evidence.NOT_SENT if _LIBPQ_NOT_CONNECTED.match(str(error)) else _Evidence.DOUBT
    for cls in type(error).__mro__:
        if known := _CLASSES.get(short_name(cls)):
            return known
        # Stripe, OpenAI and Anthropic each have an APIConnectionError, and retry inside.
        if "Timeout" in cls.__name__ or "TimedOut" in cls.__name__ or cls.__name__ == "APIConnectionError":
            return _Evidence.DOUBT
    if any(cls.__name__.endswith("ConnectionError") for cls in type(error).__mro__):
        return _Evidence.CONNECTION
    if isinstance(error, OSError) and error.errno in _NO_ROUTE:
        functions = [frame.f_code.co_name for frame in frames(error, "socket", "asyncio", "urllib3")]
        return _Evidence.NOT_SENT if any(name in _CONNECTING for name in functions) else _Evidence.CONNECTION
    return _Evidence.NONE


def _has_doubtful_code(error: Exception) -> bool:
    bases = set(map(short_name, type(error).__mro__))
    if "subprocess.CalledProcessError" in bases:  # A signal ended the child midway.
        return isinstance(status := attribute(error, "returncode"), int) and status < 0
    if "grpc.RpcError" in bases and callable(code := attribute(error, "code")):
        return attribute(code(), "name") in _GRPC_CODES
    return bool(bases & _MYSQL_ERRORS and error.args) and error.args[0] in _MYSQL_LOST


def _aws_metadata(error: object) -> Mapping[str, Any]:
    response = attribute(error, "response")
    metadata = response.get("ResponseMetadata") if isinstance(response, Mapping) else None
    return metadata if isinstance(metadata, Mapping) else {}


def _statuses(error: Any) -> Iterator[Any]:
    for holder in (error, attribute(error, "response")):
        for name in _STATUS_FIELDS:
            yield attribute(holder, name)
    yield _aws_metadata(error).get("HTTPStatusCode")
    if isinstance(code := own_code(error), HTTPStatus):
        yield code


def _is_doubtful_status(status: Any) -> bool:
    return isinstance(status, int) and (status == 408 or 500 <= status <= 599)

"""Exceptions as the protocol's errors, and back."""

from __future__ import annotations

import contextlib

from ._causes import own_code
from ._errors import EffectError, EffectOutcomeUnknownError, RollbackError
from ._exchanges import Answer, Callback, Request
from ._records import ReceiptRef, read_rollback
from ._tags import Json

_MAX_MESSAGE = 4096
_CHANGE_NOTHING = ("receipt.get", "scope.list", "scope.show", "drain", "worker.start", "lease.check")


def answer_with(callback: Callback, error: BaseException, *, unknown: bool = False, refused: bool = False) -> None:
    code = own_code(error)
    message = type(error).__name__
    with contextlib.suppress(Exception):
        message = str(error) or message
    callback.thrown[callback.id] = error
    callback.fail(message[:_MAX_MESSAGE], {
        "code": code if code and isinstance(code, str) else type(error).__name__,
        "unknown": unknown,
        "refused": refused,
    })


def result_of(request: Request) -> Json:
    failure = failure_of(request)
    if failure is not None:
        raise failure
    assert request.reply
    return request.reply["result"]


def failure_of(request: Request) -> BaseException | None:
    """What the caller of a request that is over must get, unless it succeeded."""
    if request.reply is None:
        return _loss(request)
    if "error" not in request.reply:
        return None
    error = request.reply["error"]
    return _rebuild({"code": "EFFECT_INVALID", **error.get("data", {}), "message": error["message"]}, request)


def _loss(request: Request) -> BaseException:
    if request.connection.initialized_at is None or request.method in _CHANGE_NOTHING:
        return EffectError("EFFECT_STORE_UNAVAILABLE", f"the ledger is not available: {request.lost}")
    error = EffectOutcomeUnknownError(f"the outcome was not recorded: {request.lost}")
    if send := request.execution:
        own = request.thrown.get(send.id)
        if own is not None and send.answer and _is_plain_failure(send.answer):
            return own
        if isinstance(own, EffectOutcomeUnknownError):
            error = own
        else:
            error.__cause__ = own
        error.receipt = ReceiptRef(send.params["receipt"])
    return error


def _is_plain_failure(answer: Answer) -> bool:
    return "error" in answer.fields and not answer.fields["error"]["data"]["unknown"]


def _rebuild(described: Json, request: Request) -> BaseException:
    def part(name: str) -> BaseException | None:
        return _rebuild(described[name], request) if described.get(name) else None

    code, message = described["code"], described["message"]
    details = described["data"] if isinstance(described.get("data"), dict) else {}
    error, cause = request.thrown.get(described.get("thrown")), part("cause")
    if error is None:
        if code == "EFFECT_ROLLBACK_PARTIAL":
            error = RollbackError(message, read_rollback(details) if details else None, part("recoveryError"))
        elif code != "EFFECT_OUTCOME_AMBIGUOUS" or request.method == "receipt.reconcile":
            error = EffectError(code, message, details)
        elif isinstance(cause, EffectOutcomeUnknownError) and request.method == "effect.run":
            error = cause
        else:
            error = EffectOutcomeUnknownError(message, details)
        if error is not cause:
            error.__cause__ = cause
    if isinstance(error, EffectOutcomeUnknownError) and "receipt" in details:
        error.receipt = ReceiptRef(details["receipt"])
    return error

"""The exceptions of the SDK."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ._records import ReceiptRef, RollbackResult

EFFECT_ERROR_CODES = (
    "EFFECT_DUPLICATE_ID",
    "EFFECT_RESOURCE_FAILED",
    "EFFECT_CAPTURE_FAILED",
    "EFFECT_RECOVERY_REQUIRED",
    "EFFECT_SCOPE_NOT_FOUND",
    "EFFECT_RECEIPT_NOT_FOUND",
    "EFFECT_SCOPE_TERMINAL",
    "EFFECT_OUTCOME_AMBIGUOUS",
    "EFFECT_ROLLBACK_PARTIAL",
    "EFFECT_RECOVERY_NOT_DURABLE",
    "EFFECT_RECOVERY_HANDLER_UNAVAILABLE",
    "EFFECT_RECOVERY_SHARED_UNIT",
    "EFFECT_RECOVERY_CONFLICT",
    "EFFECT_NATIVE_RECOVERY_UNSUPPORTED",
    "EFFECT_REFUSED",
    "EFFECT_ZONE_VIOLATED",
    "EFFECT_SCOPE_BUSY",
    "EFFECT_LIMIT_EXCEEDED",
    "EFFECT_OVERLOADED",
    "EFFECT_INVALID",
    "EFFECT_RECOVERY_DEFERRED",
    "EFFECT_STORE_UNAVAILABLE",
    "EFFECT_STORE_CORRUPT",
    "EFFECT_STORE_MISSING",
    "EFFECT_STORE_FORMAT",
    "EFFECT_KEY_BUSY",
    "EFFECT_KEY_UNSETTLED",
    "EFFECT_KEY_MISMATCH",
)


class EffectError(Exception):
    """The base of what Ebb raises. What led to it is its `__cause__`."""

    def __init__(self, code: str, message: str, details: Mapping[str, Any] | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.details = details or {}

    @property
    def docs_url(self) -> str:
        """The code's entry in the manual, relative to the root of the documentation."""
        return f"errors.md#{self.code.lower()}"

    def __reduce__(self) -> tuple[Any, ...]:
        # The default passes `args` to the constructor, which would break a process pool that returns the error.
        return type(self).__new__, (type(self), *self.args), vars(self)


class EffectOutcomeUnknownError(EffectError):
    """A change may or may not have happened. Raise it from an executor or an undo that cannot tell."""

    def __init__(self, message: str, details: Mapping[str, Any] | None = None) -> None:
        super().__init__("EFFECT_OUTCOME_AMBIGUOUS", message, details)
        self.receipt: ReceiptRef | None = None


class RollbackError(EffectError):
    """A boundary could not be undone completely. Its `__cause__` is what the body raised, if anything."""

    def __init__(self, message: str, result: RollbackResult | None = None,
                 recovery_error: BaseException | None = None) -> None:
        super().__init__("EFFECT_ROLLBACK_PARTIAL", message)
        self.result = result
        self.recovery_error = recovery_error


def invalid(message: str) -> EffectError:
    return EffectError("EFFECT_INVALID", message)

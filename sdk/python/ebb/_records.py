"""Refs, results, and what handlers are told."""

from __future__ import annotations

import threading
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any, Generic, Literal, NoReturn, TypeVar

from ._tags import EPOCH, Json

Output = TypeVar("Output")
Outcome = Literal["succeeded", "failed", "unknown"]
Conflict = Literal["fail", "force"]


class Ref(dict[str, Any]):
    """A dict that cannot be changed, so that any JSON library writes it as every other part of Ebb does."""

    @property
    def id(self) -> str:
        return str(self["id"])

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(self.id)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (dict(self),)

    def _refuse(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise TypeError("a ref cannot be changed")

    __setitem__ = __delitem__ = __ior__ = _refuse  # type: ignore[assignment]
    clear = pop = popitem = setdefault = update = _refuse  # type: ignore[assignment]


class ScopeRef(Ref):
    """Names a scope, in this process or any other."""

    @property
    def run_id(self) -> str:
        """The id of the outermost scope."""
        return str(self["runId"])


class ReceiptRef(Ref):
    """Names one execution of an effect, in this process or any other."""

    @property
    def effect_id(self) -> str:
        return str(self["effectId"])


@dataclass(frozen=True)
class Resource:
    """What an effect changes. Operators search by type and id."""

    type: str
    id: str | None = None
    namespace: str | None = None
    attributes: Mapping[str, str | int | float | bool] | None = None


Resources = Resource | tuple[Resource, ...] | None


@dataclass(frozen=True)
class Execution:
    """What an executor is told."""

    idempotency_key: str
    receipt_id: str
    scope: ScopeRef
    attempt: int
    signal: threading.Event = field(compare=False, repr=False)


@dataclass(frozen=True)
class Undo:
    """What a recovery handler is told. The input, the output and the capture are as they were stored."""

    input: Any
    output: Any
    captured: Any
    receipt: ReceiptRef
    resource: Resources
    idempotency_key: str
    attempt: int
    conflict: Conflict
    signal: threading.Event = field(compare=False, repr=False)


@dataclass(frozen=True)
class Verdict:
    """The other side's word on a change in doubt, with the output of an execution that succeeded."""

    outcome: Outcome
    output: Any = None


@dataclass(frozen=True)
class Executed(Generic[Output]):
    output: Output
    receipt: ReceiptRef


@dataclass(frozen=True)
class ErrorSummary:
    code: str
    message: str


@dataclass(frozen=True)
class UnitResult:
    """What became of one receipt, or of one nested boundary."""

    unit_id: str
    effect_ids: tuple[str, ...]
    status: Literal["recovered", "already_recovered", "failed", "ambiguous", "irreversible", "unavailable",
                    "handler_unavailable", "expired", "cancelled", "conflict"]
    resource: Resources
    error: ErrorSummary | None


@dataclass(frozen=True)
class RollbackResult:
    """Its units are in the order of undoing."""

    scope: ScopeRef
    status: Literal["completed", "partial", "not_possible", "failed", "cancelled"]
    units: tuple[UnitResult, ...]
    started_at: datetime
    completed_at: datetime


@dataclass(frozen=True)
class Receipt:
    """A snapshot of one execution."""

    ref: ReceiptRef
    effect_version: int
    scope: ScopeRef
    outcome: Literal["running", "succeeded", "failed", "unknown", "queued", "dropped"]
    recovery: Literal["available", "unavailable", "irreversible", "ambiguous", "recovered", "handler_unavailable",
                      "expired", "conflict"]
    resource: Resources
    error: ErrorSummary | None
    started_at: datetime
    completed_at: datetime | None


@dataclass(frozen=True)
class ScopeSummary:
    """An outermost scope, as `ebb effects list` shows it."""

    id: str
    name: str
    kind: str
    status: Literal["open", "closed", "rolling_back", "completed"]
    result: str | None
    attention: tuple[str, ...]
    reason: str | None
    resources: tuple[str, ...]
    created_at: datetime
    updated_at: datetime

    @property
    def ref(self) -> ScopeRef:
        return ScopeRef(kind="effect.scope", id=self.id, runId=self.id)


def _time(milliseconds: int) -> datetime:
    return EPOCH + timedelta(milliseconds=milliseconds)


def _read_error(error: Json) -> ErrorSummary | None:
    return ErrorSummary(error["code"], error["message"]) if error else None


def _read_resource(resource: Json) -> Resource:
    return Resource(resource["type"], resource.get("id") or None, resource.get("namespace"), resource.get("attributes"))


def read_resources(resources: Json) -> Resources:
    if isinstance(resources, list):
        return tuple(map(_read_resource, resources))
    return _read_resource(resources) if resources else None


def read_unit(unit: Json) -> UnitResult:
    return UnitResult(
        unit_id=unit["unitId"],
        effect_ids=tuple(unit["effectIds"]),
        status=unit["status"],
        resource=read_resources(unit.get("resource")),
        error=_read_error(unit.get("error")))


def read_rollback(result: Json) -> RollbackResult:
    return RollbackResult(
        scope=ScopeRef(result["scope"]),
        status=result["status"],
        units=tuple(map(read_unit, result["units"])),
        started_at=_time(result["startedAt"]),
        completed_at=_time(result["completedAt"]))


def read_receipt(receipt: Json) -> Receipt:
    return Receipt(
        ref=ReceiptRef(kind=receipt["kind"], id=receipt["id"], effectId=receipt["effectId"]),
        effect_version=receipt["effectVersion"],
        scope=ScopeRef(kind="effect.scope", id=receipt["boundaryId"], runId=receipt["runId"]),
        outcome=receipt["outcome"],
        recovery=receipt["recovery"],
        resource=read_resources(receipt.get("resource")),
        error=_read_error(receipt.get("error")),
        started_at=_time(receipt["startedAt"]),
        completed_at=_time(receipt["completedAt"]) if "completedAt" in receipt else None)


def _read_scope(scope: Json) -> ScopeSummary:
    return ScopeSummary(
        id=scope["id"],
        name=scope["name"],
        kind=scope["kind"],
        status=scope["status"],
        result=scope.get("result"),
        attention=tuple(scope["attention"]),
        reason=scope["reason"] or None,
        resources=tuple(scope["resources"]),
        created_at=_time(scope["createdAt"]),
        updated_at=_time(scope["updatedAt"]))


def read_scopes(scopes: Json) -> list[ScopeSummary]:
    return [_read_scope(scope) for scope in scopes]

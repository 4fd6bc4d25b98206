"""The requests about receipts and scopes, which `ebb` makes blocking and `ebb.aio` awaitable."""

from __future__ import annotations

import threading
from collections.abc import Mapping
from typing import Any

from ._calls import Operation
from ._errors import invalid
from ._exchanges import Callback, Request
from ._records import (Receipt, Resource, RollbackResult, ScopeSummary, UnitResult, read_receipt, read_rollback,
                       read_scopes, read_unit)
from ._tags import Json
from ._values import encode_storable

AnyRef = Mapping[str, Any] | Receipt | ScopeSummary


def _ref(ref: Any) -> Json:
    """The child judges a ref. It may have come from anywhere, so only its flat fields are passed on."""
    if isinstance(ref, Receipt | ScopeSummary):
        ref = ref.ref
    fields = ref if isinstance(ref, Mapping) else {}
    return {name: fields[name] for name in ("kind", "id", "runId", "effectId", "effectVersion")
            if isinstance(fields.get(name), (str, int))}


def _id(named: str | AnyRef) -> Json:
    id = named if isinstance(named, str) else _ref(named).get("id")
    if id is None:
        raise invalid(f"a {type(named).__name__} was given for an id or a ref")
    return id


def recover(receipt: AnyRef, reason: str | None, conflict: str, signal: threading.Event | None,
            effect: int | None = None) -> Operation[UnitResult]:
    params = {"receipt": _ref(receipt), "effect": effect, "reason": reason, "conflict": conflict}
    return Operation(Request("receipt.recover", params, signal=signal), read_unit)


def rollback(scope: AnyRef, reason: str | None, conflict: str, signal: threading.Event | None,
             body: Callback | None = None) -> Operation[RollbackResult]:
    params = {"scope": _ref(scope), "body": body.id if body and body.connection.is_alive() else None,
              "reason": reason, "conflict": conflict, "cancelled": bool(signal and signal.is_set())}
    return Operation(Request("scope.rollback", params, signal=signal), read_rollback)


def reconcile(receipt: AnyRef, outcome: str, output: Any, reason: str) -> Operation[Receipt]:
    stored = encode_storable(output, "the output", "EFFECT_OUTCOME_AMBIGUOUS")
    params = {"receipt": _ref(receipt), "outcome": outcome, "output": stored, "reason": reason}
    return Operation(Request("receipt.reconcile", params), read_receipt)


def get_receipt(receipt: AnyRef) -> Operation[Receipt]:
    return Operation(Request("receipt.get", {"receipt": _ref(receipt)}), read_receipt)


def list_scopes(attention: bool, status: str | None, resource: Resource | str | None, after: str | AnyRef | None,
                limit: int | None) -> Operation[list[ScopeSummary]]:
    if isinstance(resource, Resource):
        resource = f"{resource.type}:{resource.id or ''}"
    params = {"attention": attention, "status": status, "resource": resource, "limit": limit,
              "after": None if after is None else _id(after)}
    return Operation(Request("scope.list", params), read_scopes)


def show_scope(named: str | AnyRef) -> Operation[dict[str, Any]]:
    return Operation(Request("scope.show", {"id": _id(named)}), dict)


def dismiss(scope: str | AnyRef, reason: str) -> Operation[bool]:
    return Operation(Request("scope.dismiss", {"id": _id(scope), "reason": reason}), bool)


def drain(concurrency: int) -> Operation[list[ScopeSummary]]:
    return Operation(Request("drain", {"concurrency": concurrency}), read_scopes)

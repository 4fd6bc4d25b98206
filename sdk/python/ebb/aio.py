"""The awaitable form of each blocking function of `ebb`, under the same name."""

from __future__ import annotations

import asyncio
import threading
from typing import Any, Literal

from . import _ledger, _operations
from ._operations import AnyRef
from ._records import Conflict, Receipt, Resource, RollbackResult, ScopeSummary, UnitResult
from ._worker import start_worker_async as start_worker

__all__ = ["close", "dismiss", "drain", "get_receipt", "list_scopes", "reconcile_effect", "recover", "rollback",
           "show_scope", "start_worker"]


async def recover(receipt: AnyRef, *, reason: str | None = None, conflict: Conflict = "fail",
                  signal: threading.Event | None = None) -> UnitResult:
    return await _operations.recover(receipt, reason, conflict, signal).finish_async()


async def rollback(scope: AnyRef, *, reason: str | None = None, conflict: Conflict = "fail",
                   signal: threading.Event | None = None) -> RollbackResult:
    return await _operations.rollback(scope, reason, conflict, signal).finish_async()


async def reconcile_effect(receipt: AnyRef, *, outcome: Literal["succeeded", "failed"], output: Any = None,
                           reason: str) -> Receipt:
    return await _operations.reconcile(receipt, outcome, output, reason).call_async()


async def get_receipt(receipt: AnyRef) -> Receipt:
    return await _operations.get_receipt(receipt).call_async()


async def list_scopes(*, attention: bool = False, status: str | None = None, resource: Resource | str | None = None,
                      after: str | AnyRef | None = None, limit: int | None = None) -> list[ScopeSummary]:
    return await _operations.list_scopes(attention, status, resource, after, limit).call_async()


async def show_scope(scope: str | AnyRef) -> dict[str, Any]:
    return await _operations.show_scope(scope).call_async()


async def dismiss(scope: str | AnyRef, reason: str) -> bool:
    return await _operations.dismiss(scope, reason).call_async()


async def drain(*, concurrency: int = 16) -> list[ScopeSummary]:
    return await _operations.drain(concurrency).call_async()


async def close() -> None:
    await asyncio.to_thread(_ledger.close)

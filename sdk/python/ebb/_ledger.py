"""The blocking calls on the ledger. `ebb.aio` has their awaitable forms."""

from __future__ import annotations

import atexit
import os
import threading
from typing import Any, Literal

from . import _operations
from ._definitions import Length, length
from ._errors import invalid
from ._exchanges import enclosing_callback
from ._operations import AnyRef
from ._records import Conflict, Receipt, Resource, RollbackResult, ScopeSummary, UnitResult
from ._session import SESSION
from ._worker import stop_any_worker


def configure(*, ledger: str | os.PathLike[str] | None = None, namespace: str | None = None,
              lease: Length | None = None, retention: Length | Literal[False] | None = None,
              history: Length | Literal[False] | None = None, capacity: int | None = None,
              metrics: str | None = None, log_level: str | None = None) -> None:
    """Changes the settings that are given. Call it before the ledger's first use, or after `close()`."""
    settings = {
        "ledger": None if ledger is None else os.fspath(ledger),
        "namespace": namespace,
        "lease": length(lease, "lease"),
        "retention": False if retention is False else length(retention, "retention"),
        "history": False if history is False else length(history, "history"),
        "capacity": capacity,
        "metrics": metrics,
        "logLevel": log_level,
    }
    SESSION.configure({name: value for name, value in settings.items() if value is not None})


def recover(receipt: AnyRef, *, reason: str | None = None, conflict: Conflict = "fail",
            signal: threading.Event | None = None) -> UnitResult:
    """Undoes one receipt. An error of its handler is in the result."""
    return _operations.recover(receipt, reason, conflict, signal).finish()


def rollback(scope: AnyRef, *, reason: str | None = None, conflict: Conflict = "fail",
             signal: threading.Event | None = None) -> RollbackResult:
    """Undoes what is left of a scope, of this process or any other. Setting `signal` stops it between two units."""
    return _operations.rollback(scope, reason, conflict, signal).finish()


def reconcile_effect(receipt: AnyRef, *, outcome: Literal["succeeded", "failed"], output: Any = None,
                     reason: str) -> Receipt:
    """Settles the unknown outcome of an execution or of its undo."""
    return _operations.reconcile(receipt, outcome, output, reason).call()


def get_receipt(receipt: AnyRef) -> Receipt:
    """What the ledger knows of one execution."""
    return _operations.get_receipt(receipt).call()


def list_scopes(*, attention: bool = False, status: str | None = None, resource: Resource | str | None = None,
                after: str | AnyRef | None = None, limit: int | None = None) -> list[ScopeSummary]:
    """The outermost scopes, newest first. `after` is the last one of the page before."""
    return _operations.list_scopes(attention, status, resource, after, limit).call()


def show_scope(scope: str | AnyRef) -> dict[str, Any]:
    """What `ebb effects show --json` prints for the id or the ref of a scope or a receipt."""
    return _operations.show_scope(scope).call()


def dismiss(scope: str | AnyRef, reason: str) -> bool:
    """Records that a person dealt with what is left of a scope. False if nothing was."""
    return _operations.dismiss(scope, reason).call()


def drain(*, concurrency: int = 1) -> list[ScopeSummary]:
    """Does what is due now, and returns the scopes that are still listed.

    Handlers run on this thread, or with a higher `concurrency` on threads of their own.
    """
    return _operations.drain(concurrency).call(on_threads=concurrency != 1)


def close() -> None:
    """Stops the worker and ends the child, as the program's exit does. A later call starts another child."""
    if (callback := enclosing_callback()) and not callback.answered:
        raise invalid("close() would cut short the scope or the effect that it is called in: call it outside")
    _close()


def _close() -> None:
    stop_any_worker()
    SESSION.close()


atexit.register(_close)

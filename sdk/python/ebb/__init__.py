"""Changes to the outside world that are recorded before they happen, and that any later process can undo.

    @ebb.effect("payment.charge", recover=lambda undo: gateway.refund(undo.output["id"]))
    def charge(order, execution):
        return gateway.charge(order, execution.idempotency_key)

    ebb.drain()
    with ebb.rollback_on_error():
        charge(order)
        ship(order)
"""

from . import aio
from ._boundaries import AsyncBoundary, Boundary, rollback_on_error, run_once, scope
from ._definitions import Recover, Unneeded
from ._effects import AsyncEffect, Effect, effect
from ._errors import EFFECT_ERROR_CODES, EffectError, EffectOutcomeUnknownError, RollbackError
from ._ledger import (close, configure, dismiss, drain, get_receipt, list_scopes, reconcile_effect, recover, rollback,
                      show_scope)
from ._records import (ErrorSummary, Executed, Execution, Receipt, ReceiptRef, Resource, RollbackResult, ScopeRef,
                       ScopeSummary, Undo, UnitResult, Verdict)
from ._worker import AsyncWorker, Worker, start_worker

__all__ = [
    "EFFECT_ERROR_CODES", "AsyncBoundary", "AsyncEffect", "AsyncWorker", "Boundary", "Effect", "EffectError",
    "EffectOutcomeUnknownError", "ErrorSummary", "Executed", "Execution", "Receipt", "ReceiptRef", "Recover",
    "Resource", "RollbackError", "RollbackResult", "ScopeRef", "ScopeSummary", "Undo", "UnitResult", "Unneeded",
    "Verdict", "Worker", "aio", "close", "configure", "dismiss", "drain", "effect", "get_receipt", "list_scopes",
    "reconcile_effect", "recover", "rollback", "rollback_on_error", "run_once", "scope", "show_scope",
    "start_worker",
]

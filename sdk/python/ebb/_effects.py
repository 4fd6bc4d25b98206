"""`effect()`, and the callable definitions that it makes."""

from __future__ import annotations

import asyncio
import functools
import threading
from collections.abc import Callable, Coroutine
from typing import Any, Generic, ParamSpec, Protocol, TypeVar, overload

from . import _operations
from ._calls import call, call_async
from ._definitions import Definition, ErrorTest, Length, Recover, Safeguards, Unneeded
from ._errors import invalid
from ._exchanges import Request, enclosing_callback
from ._operations import AnyRef
from ._records import Conflict, Executed, Execution, ReceiptRef, Undo, UnitResult
from ._values import encode_storable

P = ParamSpec("P")
Input = TypeVar("Input")
Output = TypeVar("Output")
Returned = TypeVar("Returned", covariant=True)
Later = Coroutine[Any, Any, Output]
AnyUndo = Callable[[Undo], object] | Callable[[], object] | Recover | Unneeded


class _AnyEffect:
    def __init__(self, definition: Definition, execute: Callable[..., Any]) -> None:
        functools.update_wrapper(self, execute, updated=())
        self.__signature__ = definition.execute.send.first
        self._definition = definition

    @property
    def id(self) -> str:
        return self._definition.id

    @property
    def version(self) -> int:
        return self._definition.version

    def __repr__(self) -> str:
        return f"<ebb effect {self.id}, version {self.version}>"

    def __reduce__(self) -> str:
        # By name, as a function is, so that a process pool can be given an effect.
        return str(getattr(self, "__qualname__"))

    def _input(self, /, *args: Any, **kwargs: Any) -> Any:
        try:
            bound = self.__signature__.bind(*args, **kwargs)
        except TypeError as error:
            raise TypeError(f"{self.id} takes {self.__signature__}: {error}") from None
        bound.apply_defaults()
        return next(iter(bound.arguments.values()), None)

    def _queueing(self, input: Any) -> Request:
        stored = encode_storable(input, f"the input of the queued {self.id}", "EFFECT_RECOVERY_NOT_DURABLE")
        request = Request("effect.queue", {"effect": self._definition.number, "input": stored})
        request.input, request.stored_input = input, stored
        return request

    def _request(self, input: Any) -> Request:
        payload = self._definition.encode(input, "input")
        request = Request("effect.run", {"effect": self._definition.number, "input": payload.json})
        request.input, request.stored_input, request.locals = input, payload.json, payload.locals
        return request


class Effect(_AnyEffect, Generic[P, Output]):
    """A defined effect. A call joins the current boundary, or else a passive scope of its own."""

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> Output:
        return self.run(*args, **kwargs).output

    def run(self, *args: P.args, **kwargs: P.kwargs) -> Executed[Output]:
        """As a call, but gives the receipt's ref too."""
        request = self._request(self._input(*args, **kwargs))
        receipt = ReceiptRef(call(request))
        return Executed(request.output, receipt)

    def after_kept(self, *args: P.args, **kwargs: P.kwargs) -> ReceiptRef:
        """Stores it with the current boundary, to be sent once the outermost one is kept.

        It needs no `recover`: a rollback drops it, or ignores it if it has been sent.
        """
        return ReceiptRef(call(self._queueing(self._input(*args, **kwargs))))

    def recover(self, receipt: AnyRef, *, reason: str | None = None, conflict: Conflict = "fail",
                signal: threading.Event | None = None) -> UnitResult:
        """As `ebb.recover`, but refuses another effect's receipt."""
        return _operations.recover(receipt, reason, conflict, signal, self._definition.number).finish()


class AsyncEffect(_AnyEffect, Generic[P, Output]):
    """An Effect whose executor is `async def`, and whose calls are awaitable."""

    async def __call__(self, *args: P.args, **kwargs: P.kwargs) -> Output:
        return (await self.run(*args, **kwargs)).output

    async def run(self, *args: P.args, **kwargs: P.kwargs) -> Executed[Output]:
        self._refuse_blocking_boundary()
        request = self._request(self._input(*args, **kwargs))
        receipt = ReceiptRef(await call_async(request))
        return Executed(request.output, receipt)

    async def after_kept(self, *args: P.args, **kwargs: P.kwargs) -> ReceiptRef:
        self._refuse_blocking_boundary()
        return ReceiptRef(await call_async(self._queueing(self._input(*args, **kwargs))))

    async def recover(self, receipt: AnyRef, *, reason: str | None = None, conflict: Conflict = "fail",
                      signal: threading.Event | None = None) -> UnitResult:
        return await _operations.recover(receipt, reason, conflict, signal, self._definition.number).finish_async()

    def _refuse_blocking_boundary(self) -> None:
        callback = enclosing_callback()
        while callback:
            if callback.blocks is asyncio.get_running_loop() and not callback.answered:
                raise invalid(f"{self.id} is awaited in a boundary whose end would block the event loop that it "
                              "needs: open that boundary with `async with`")
            callback = callback.outer


class _WithoutInput(Protocol[Returned]):
    def __call__(self, execution: Execution) -> Returned: ...


class _Decorator(Protocol):
    @overload
    def __call__(  # type: ignore[misc]
        self, execute: Callable[[Input, Execution], Later[Output]], /) -> AsyncEffect[[Input], Output]: ...

    @overload
    def __call__(self, execute: _WithoutInput[Later[Output]], /) -> AsyncEffect[[], Output]: ...  # type: ignore[misc]

    @overload
    def __call__(self, execute: Callable[P, Later[Output]], /) -> AsyncEffect[P, Output]: ...  # type: ignore[misc]

    @overload
    def __call__(self, execute: Callable[[Input, Execution], Output], /) -> Effect[[Input], Output]: ...

    @overload
    def __call__(self, execute: _WithoutInput[Output], /) -> Effect[[], Output]: ...

    @overload
    def __call__(self, execute: Callable[P, Output], /) -> Effect[P, Output]: ...


@overload
def effect(id: str, *, version: int = 1, resource: Callable[..., Any] | None = None, recover: AnyUndo | None = None,
           idempotent: str | None = None, idempotent_for: Length | None = None,
           verify: Callable[..., Any] | None = None, verify_after: Length | None = None,
           refused: ErrorTest | None = None, unknown: ErrorTest | None = None) -> _Decorator: ...


@overload
def effect(  # type: ignore[misc]
    id: str, execute: Callable[..., Later[Output]], **options: Any) -> AsyncEffect[..., Output]: ...


@overload
def effect(id: str, execute: Callable[..., Output], **options: Any) -> Effect[..., Output]: ...


def effect(  # type: ignore[misc]
        id: str, execute: Callable[..., Any] | None = None, *, version: int = 1,
        resource: Callable[..., Any] | None = None, recover: AnyUndo | None = None,
        idempotent: str | None = None, idempotent_for: Length | None = None,
        verify: Callable[..., Any] | None = None, verify_after: Length | None = None,
        refused: ErrorTest | None = None, unknown: ErrorTest | None = None) -> Any:
    """Defines an effect: one change to the outside world, with its undo. Without `execute` it is a decorator."""
    if not isinstance(id, str) or not id:
        raise invalid('an effect needs an id, as in @ebb.effect("payment.charge")')
    undo = recover if recover is None or isinstance(recover, (Recover, Unneeded)) else Recover(recover)
    safeguards = Safeguards(idempotent=idempotent, idempotent_for=idempotent_for, verify=verify,
                            verify_after=verify_after, refused=refused)

    def define(execute: Callable[..., Any]) -> _AnyEffect:
        definition = Definition(id, version, execute, safeguards, recover=undo, resource=resource, unknown=unknown)
        return AsyncEffect(definition, execute) if definition.execute.send.is_async else Effect(definition, execute)

    return define if execute is None else define(execute)

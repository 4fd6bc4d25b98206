"""Automatic boundaries and passive scopes."""

from __future__ import annotations

import inspect
import threading
from collections.abc import Callable, Coroutine
from types import TracebackType
from typing import Any, Literal, TypeVar, overload

from . import _operations
from ._calls import finish, finish_async
from ._definitions import Length, length
from ._errors import invalid
from ._exchanges import CURRENT, Callback, Request
from ._failures import answer_with, failure_of, result_of
from ._generators import check_block
from ._loops import running_loop
from ._records import Conflict, RollbackResult, ScopeRef
from ._session import SESSION
from ._signatures import Handler, refuse_awaitable
from ._tags import Json
from ._values import Payload, decode, encode, encode_to_compare

T = TypeVar("T")
Recovery = Literal["required", "best-effort"]
Order = Literal["resource", "strict"]


class _Controller:
    def __init__(self, body: Callback) -> None:
        self._body = body

    @property
    def ref(self) -> ScopeRef:
        return ScopeRef(self._body.params["scope"])


class Boundary(_Controller):
    """The scope that a body runs in."""

    def rollback(self, *, reason: str | None = None, conflict: Conflict = "fail",
                 signal: threading.Event | None = None) -> RollbackResult:
        """Undoes the scope now, and refuses its later effects. Later calls return the first result."""
        return _operations.rollback(self.ref, reason, conflict, signal, self._body).finish()


class AsyncBoundary(_Controller):
    """A Boundary whose `rollback` is awaitable."""

    async def rollback(self, *, reason: str | None = None, conflict: Conflict = "fail",
                       signal: threading.Event | None = None) -> RollbackResult:
        return await _operations.rollback(self.ref, reason, conflict, signal, self._body).finish_async()


class _Run:
    """One `scope.run`: it is opened, its body runs in the caller's own frame, and it is ended."""

    _body: Callback | None = None

    def __init__(self, params: dict[str, Json]) -> None:
        self._request = Request("scope.run", params)
        self._outer = CURRENT.get()

    def open(self) -> Callback | None:
        """None if there is no body to run, and `kept_result` says why."""
        try:
            SESSION.send(self._request)
            if body := self._request.next_callback():
                body.blocks = running_loop()
            return self._enter(body)
        except BaseException:
            self._abandon()
            raise

    async def open_async(self) -> Callback | None:
        try:
            SESSION.send(self._request)
            return self._enter(await self._request.next_callback_async())
        except BaseException:
            self._abandon()
            raise

    def kept_result(self) -> Any:
        return decode(result_of(self._request).get("result"), self._request.connection.locals)

    def end(self, error: BaseException | None, result: Payload | None = None) -> None:
        """Returns if the caller is to get the body's own result or error."""
        try:
            self._leave(error, result)
            finish(self._request, was_interrupted=_is_interrupt(error))
        except BaseException:
            self._abandon()
            raise
        self._conclude(error)

    async def end_async(self, error: BaseException | None, result: Payload | None = None) -> None:
        try:
            self._leave(error, result)
            if running_loop() is None:  # The coroutine is being collected after its loop has stopped.
                return self._abandon()
            await finish_async(self._request)
        except BaseException:
            self._abandon()
            raise
        self._conclude(error)

    def __del__(self) -> None:
        # An interrupt can land between a `with` block and its `__exit__`.
        if self._body and not self._body.answered:
            self._request.abandon()

    def _enter(self, body: Callback | None) -> Callback | None:
        if body:
            self._body = body
            body.begin()
            CURRENT.set(body)
        return body

    def _leave(self, error: BaseException | None, result: Payload | None) -> None:
        assert self._body
        self._restore_context()
        if error is None:
            self._body.succeed(result or Payload(None, {}))
        else:
            answer_with(self._body, error)

    def _abandon(self) -> None:
        self._restore_context()
        self._request.abandon()

    def _restore_context(self) -> None:
        # A framework may leave a block in another context than it entered it in.
        if self._body and CURRENT.get() is self._body:
            CURRENT.set(self._outer)

    def _conclude(self, error: BaseException | None) -> None:
        failure = failure_of(self._request)
        if failure is None or failure is error:
            return
        if error is not None and _is_interrupt(error):
            return error.add_note(f"ebb: {failure}")
        if self._request.lost:
            raise failure from error
        raise failure


def _is_interrupt(error: BaseException | None) -> bool:
    return error is not None and not isinstance(error, Exception)


class ScopeBlock:
    """For one `with` or `async with`."""

    def __init__(self, params: dict[str, Json]) -> None:
        self._params = params
        self._run: _Run | None = None

    def _begin(self) -> _Run:
        if self._run:
            raise invalid("a boundary is entered once: call rollback_on_error() or scope() again for another")
        self._run = _Run(self._params)
        return self._run

    def __enter__(self) -> Boundary:
        check_block(inspect.currentframe())
        run = self._begin()
        return Boundary(run.open() or run.kept_result())

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None,
                 traceback: TracebackType | None) -> None:
        assert self._run
        self._run.end(error)

    async def __aenter__(self) -> AsyncBoundary:
        check_block(inspect.currentframe())
        run = self._begin()
        return AsyncBoundary(await run.open_async() or run.kept_result())

    async def __aexit__(self, kind: type[BaseException] | None, error: BaseException | None,
                        traceback: TracebackType | None) -> None:
        assert self._run
        await self._run.end_async(error)


def _result_to_keep(result: Any) -> Payload:
    refuse_awaitable(result, "the body returned an awaitable, which would run outside its boundary: "
                             "make it `async def`")
    return encode(result)


def _run_function(function: Handler, params: dict[str, Json]) -> Any:
    run = _Run(params)
    body = run.open()
    if body is None:
        return run.kept_result()
    try:
        result = function(Boundary(body))
        kept = _result_to_keep(result)
    except BaseException as error:
        run.end(error)
        raise
    run.end(None, kept)
    return result


async def _run_coroutine(function: Handler, params: dict[str, Json]) -> Any:
    run = _Run(params)
    body = await run.open_async()
    if body is None:
        return run.kept_result()
    try:
        result = await function(AsyncBoundary(body))
        kept = _result_to_keep(result)
    except BaseException as error:
        await run.end_async(error)
        raise
    await run.end_async(None, kept)
    return result


def _boundary_params(recovery: Recovery, name: str | None, order: Order) -> dict[str, Json]:
    if recovery not in ("required", "best-effort"):
        raise invalid(f'`recovery` must be "required" or "best-effort", not {recovery!r}')
    return {"kind": recovery, "name": name, "order": order}


def rollback_on_error(*, recovery: Recovery = "required", name: str | None = None,
                      order: Order = "resource") -> ScopeBlock:
    """A boundary, for `with` or `async with`: if the block fails or its process dies, its effects are undone."""
    return ScopeBlock(_boundary_params(recovery, name, order))


@overload
def run_once(key: str, body: Callable[[AsyncBoundary], Coroutine[Any, Any, T]] | Callable[[], Coroutine[Any, Any, T]],
             *, inputs: Any = None, key_lifetime: Length | None = None, recovery: Recovery = "required",
             name: str | None = None, order: Order = "resource") -> Coroutine[Any, Any, T]: ...


@overload
def run_once(key: str, body: Callable[[Boundary], T] | Callable[[], T],
             *, inputs: Any = None, key_lifetime: Length | None = None, recovery: Recovery = "required",
             name: str | None = None, order: Order = "resource") -> T: ...


def run_once(key: str, body: Callable[..., Any],
             *, inputs: Any = None, key_lifetime: Length | None = None, recovery: Recovery = "required",
             name: str | None = None, order: Order = "resource") -> Any:
    """Calls `body` in a boundary, and returns its result. A repeat of `key` gets that result without the call."""
    if not isinstance(key, str):
        raise invalid(f"the key of run_once(key, body) must be text, not a {type(key).__name__}")
    params = {**_boundary_params(recovery, name, order), "key": key, "inputs": encode_to_compare(inputs),
              "keyLifetime": length(key_lifetime, "key_lifetime")}
    function = Handler(body, "the body of a boundary", "boundary")
    return _run_coroutine(function, params) if function.is_async else _run_function(function, params)


def scope(*, name: str | None = None, order: Order = "resource", key: str | None = None,
          key_lifetime: Length | None = None) -> ScopeBlock:
    """A passive scope, for `with` or `async with`. It undoes nothing unless asked. With a `key` it can be joined."""
    return ScopeBlock({"kind": "passive", "name": name, "order": order, "key": key,
                       "keyLifetime": length(key_lifetime, "key_lifetime")})

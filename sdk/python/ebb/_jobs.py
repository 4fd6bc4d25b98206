"""Runs one of an effect's functions for a callback, and answers it whatever happens."""

from __future__ import annotations

import asyncio
import contextvars
import dataclasses
import inspect
import sys
import threading
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from ._definitions import definition_numbered
from ._doubt import leaves_doubt
from ._errors import EffectOutcomeUnknownError, invalid
from ._exchanges import CURRENT, Callback
from ._failures import answer_with
from ._lease import check_lease, check_lease_async
from ._loops import Loop, loop_or_spare
from ._records import Execution, ReceiptRef, Resource, ScopeRef, Undo, Verdict, read_resources
from ._signatures import Handler
from ._tags import Json
from ._values import Payload, decode, encode_storable

# A loop holds its tasks only weakly.
_tasks: set[asyncio.Task[Any] | None] = set()


class Job:
    """An exception of the function becomes the answer. It is raised as well if it is meant for the caller."""

    def __init__(self, callback: Callback) -> None:
        self._callback = callback
        self._params = callback.params
        self._definition = definition_numbered(self._params["effect"])
        self._is_undo = callback.method == "effect.recover" or self._params.get("phase") == "recover"
        change = self._definition.recover if self._is_undo else self._definition.execute
        assert change
        self._change = change
        handler = {
            "effect.resource": self._definition.resource,
            "effect.capture": self._definition.capture,
            "effect.execute": change.send,
            "effect.recover": change.send,
            "effect.verify": change.verify,
        }[callback.method]
        assert handler
        self._handler: Handler = handler

    def run(self, loop: Loop | None = None) -> None:
        """Runs a plain function on this thread. What has to be awaited is left to `loop`, or to the spare one."""
        if self._handler.is_async:
            return self._schedule(loop, self._call_async)
        handled, outer = sys.exception(), CURRENT.get()
        try:
            CURRENT.set(self._callback)
            arguments = self._arguments()
            check_lease(self._callback)
            self._callback.begin()
            result = self._handler(*arguments)
            if inspect.isawaitable(result):
                self._schedule(loop, lambda: self._await_rest(result))
            else:
                self._succeed(result)
        except BaseException as error:
            self._fail(error, handled)
            if not isinstance(error, (Exception, asyncio.CancelledError)):
                raise
        finally:
            CURRENT.set(outer)

    async def run_in_task(self) -> None:
        """Awaits a coroutine in the caller's own task, so that a cancellation reaches it."""
        if self._handler.is_async:
            await self._answer_async(self._call_async)
        elif self._callback.method == "effect.resource":
            self.run()
        else:
            self.detach(asyncio.get_running_loop())

    def detach(self, loop: Loop | None) -> None:
        """Leaves a plain function to a new thread, and a coroutine to a new task."""
        if self._handler.is_async:
            return self._schedule(loop, self._call_async)
        thread = threading.Thread(target=contextvars.copy_context().run, args=(self.run, loop), name="ebb-handler",
                                  daemon=True)
        try:
            thread.start()
        except RuntimeError as error:  # The system has no thread to give.
            return self._callback.give_up(str(error))
        self._callback.detached = True

    def _schedule(self, loop: Loop | None, work: Callable[[], Awaitable[Any]]) -> None:
        async def alone() -> None:
            _tasks.add(asyncio.current_task())
            try:
                await self._answer_async(work)
            except (KeyboardInterrupt, SystemExit):
                if threading.current_thread() is threading.main_thread():  # Elsewhere it would only end the loop.
                    raise
            finally:
                _tasks.discard(asyncio.current_task())

        try:
            future = asyncio.run_coroutine_threadsafe(alone(), loop_or_spare(loop))
        except RuntimeError as error:  # The loop has just been closed.
            return self._callback.give_up(str(error))
        self._callback.detached = True
        future.add_done_callback(lambda _: self._callback.give_up("its task was cancelled"))

    async def _answer_async(self, work: Callable[[], Awaitable[Any]]) -> None:
        handled, outer, task = sys.exception(), CURRENT.get(), asyncio.current_task()
        try:
            CURRENT.set(self._callback)
            self._succeed(await work())
        except BaseException as error:
            self._fail(error, handled)
            is_own_cancellation = isinstance(error, asyncio.CancelledError) and task and not task.cancelling()
            if not isinstance(error, Exception) and not is_own_cancellation:
                raise
        finally:
            if CURRENT.get() is self._callback:  # A coroutine that is collected ends in another context.
                CURRENT.set(outer)

    async def _call_async(self) -> Any:
        arguments = self._arguments()
        await check_lease_async(self._callback)
        self._callback.begin()
        return await self._handler(*arguments)

    async def _await_rest(self, rest: Awaitable[Any]) -> Any:
        """For a plain function that returned an awaitable, such as a lambda around a coroutine."""
        try:
            await check_lease_async(self._callback)
        except Exception as error:
            raise EffectOutcomeUnknownError("the lease ended after the function had begun") from error
        return await rest

    def _stored(self, name: str) -> Any:
        return decode(self._params.get(name), self._callback.connection.locals)

    def _arguments(self) -> tuple[Any, ...]:
        params, request = self._params, self._callback.request
        if self._is_undo:
            return (Undo(
                input=self._stored("input"), output=self._stored("output"), captured=self._stored("captured"),
                receipt=ReceiptRef(params["receipt"]), resource=read_resources(params["resource"]),
                idempotency_key=params["idempotencyKey"], attempt=params["attempt"], conflict=params["conflict"],
                signal=request.signal if request and request.signal else self._callback.signal),)
        input = request.input_as_stored() if request and "input" not in params else self._stored("input")
        if self._callback.method == "effect.resource":
            return (input,)
        if self._callback.method == "effect.capture":
            return input, ReceiptRef(params["receipt"])
        return input, Execution(params["idempotencyKey"], params["receipt"]["id"], ScopeRef(params["scope"]),
                                params["attempt"], self._callback.signal)

    def _succeed(self, result: Any) -> None:
        match self._callback.method:
            case "effect.resource":
                resources = _plain_resources(result)
                encode_storable(resources, "a resource")  # It goes without tags, but has a value's limits.
                self._callback.succeed(Payload(resources, {}))
            case "effect.capture":
                self._callback.succeed(self._definition.encode(result, "capture"))
            case "effect.verify":
                self._callback.succeed(self._verdict(result))
            case "effect.recover":
                self._callback.succeed(Payload(None, {}))
            case _:
                try:
                    self._callback.succeed(self._output(result))
                except Exception as error:
                    raise EffectOutcomeUnknownError("the change was made, but its output cannot be stored") from error

    def _output(self, output: Any) -> Payload:
        if self._callback.request:
            self._callback.request.output = output
        return self._definition.encode(output, "output")

    def _verdict(self, verdict: Any) -> Payload:
        if not isinstance(verdict, Verdict):
            raise invalid(f"`verify` of {self._definition.id} must return an ebb.Verdict")
        if self._is_undo or verdict.outcome != "succeeded":
            return Payload({"outcome": verdict.outcome}, {})
        output = self._output(verdict.output)
        return Payload({"outcome": verdict.outcome, "output": output.json}, output.locals)

    def _fail(self, error: BaseException, handled: BaseException | None) -> None:
        if not (self._callback.is_send and self._callback.begun):
            return answer_with(self._callback, error)
        unknown = leaves_doubt(error, handled) or _accepts(self._definition.unknown, error, if_broken=True)
        refused = isinstance(error, Exception) and _accepts(self._change.refused, error, if_broken=False)
        answer_with(self._callback, error, unknown=unknown, refused=refused)


def _accepts(test: Handler | None, error: BaseException, *, if_broken: bool) -> bool:
    try:
        return bool(test and test(error))
    except Exception:
        return if_broken


def _plain_resources(resources: Any) -> Json:
    if isinstance(resources, (list, tuple)):
        return [_plain_resources(resource) for resource in resources]
    if isinstance(resources, Resource):
        resources = {field.name: getattr(resources, field.name) for field in dataclasses.fields(Resource)}
    if isinstance(resources, Mapping):
        return {name: value for name, value in resources.items() if value is not None}
    return resources

"""Lifecycle effects: the steps that allocate, each with the inverse that it gives. Ebb decides when either runs."""

from __future__ import annotations

from collections.abc import AsyncGenerator, Callable, Generator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from .._tags import Json
from ._calls import Call
from ._contexts import AMBIENT, Context
from ._functions import Function, as_body, check_action, check_function
from ._peer import Peer
from ._sources import Source


@dataclass(frozen=True)
class Done:
    """What a body returns if it has something to undo. The next body is given `result`."""

    result: Any = None
    inverse: Callable[[], object] | None = None

    def __post_init__(self) -> None:
        if self.inverse is not None:
            check_action(self.inverse, "an inverse")


class Performed(NamedTuple):
    """`dispose` runs the chain's inverses now, and only once."""

    result: Any
    dispose: Callable[[], None]


class _Step(NamedTuple):
    reason: str
    body: Function


# The chains that each running `init` or `run` has made.
_made_by: dict[Context, list[Chain]] = {}


class Chain:
    """Nothing runs until `init` or `run` returns it, or it is performed."""

    def __init__(self, peer: Peer, resource: int, steps: tuple[_Step, ...] = ()) -> None:
        self._peer = peer
        self._resource = resource
        self._steps = steps
        self._is_used = False
        _made_by.get(AMBIENT.get(), []).append(self)

    def effect(self, reason: str, body: Function) -> Chain:
        """A longer chain. This one stays as it is."""
        if not isinstance(reason, str):
            raise TypeError(f"the reason of an effect must be text, not {type(reason).__name__}")
        check_function(body, f'the body of "{reason}"')
        self._is_used = True
        return Chain(self._peer, self._resource, (*self._steps, _Step(reason, body)))

    def perform(self) -> Performed:
        run = ChainRun(self)
        try:
            answer = self._peer.request("chain.perform", {"resource": self._resource, **run.described},
                                        subject=run.number)
        finally:
            self._peer.kept.pop(run.number, None)
            run.close()

        def dispose() -> None:
            if answer["performed"] is not None:
                self._peer.request("chain.dispose", {"resource": self._resource, "performed": answer["performed"]})

        return Performed(run.result, dispose)


def hand_over(method: str, call: Call, describe: Callable[[], object]) -> Json:
    """The answer to `controller.init` or `controller.run`, which `describe` calls."""
    made = _made_by[call] = []
    try:
        returned = describe()
    finally:
        del _made_by[call]
    if returned is not None and not isinstance(returned, Chain):
        raise TypeError(f"`{method}` must return a chain from ctx.effect() or nothing, not {type(returned).__name__}")
    for chain in made:
        if chain._steps and not chain._is_used and chain is not returned:
            raise TypeError(f'the effect "{chain._steps[-1].reason}" would never run: '
                            f"`{method}` must return its chain, or perform it")
    return None if returned is None else ChainRun(returned).described


class ChainRun:
    """How far one execution of a chain has come."""

    def __init__(self, chain: Chain) -> None:
        chain._is_used = True
        self._peer = chain._peer
        self._steps = iter(chain._steps)
        self._reason = ""
        self._generator: Source | None = None
        self.result: Any = None
        self.number = self._peer.keep(self)
        self.described = {"chain": self.number, "reasons": [step.reason for step in chain._steps]}

    def next(self, call: Call) -> Json:
        if not self._generator:
            self._reason, body = next(self._steps)
            call.code = body
            outcome = as_body(body)(self.result)
            if not isinstance(outcome, (Generator, AsyncGenerator)):
                return self._finish_step(outcome)
            self._generator = Source(outcome)
        call.code = self._generator.iterator
        try:
            inverse = self._generator.advance()
            check_action(inverse, f'what the body of "{self._reason}" yields is an inverse, and')
        except StopIteration as end:
            self._generator = None
            return self._finish_step(end.value)
        except BaseException:
            self.close()
            raise
        return {"inverse": self._peer.keep(inverse), "yielded": True}

    def close(self) -> None:
        """Lets a step that has yielded run its `finally`."""
        generator, self._generator = self._generator, None
        if generator:
            generator.close()

    def _finish_step(self, outcome: Any) -> Json:
        if callable(outcome):
            raise TypeError(f'the body of "{self._reason}" returned something that can be called: '
                            "return Done(inverse=...) if it undoes the step, or else Done(result=...)")
        if isinstance(outcome, Mapping) and callable(outcome.get("inverse")):
            raise TypeError(f'the body of "{self._reason}" returned a dict with an `inverse`, which nothing would run: '
                            "return Done(result=..., inverse=...)")
        if isinstance(outcome, Chain):
            raise TypeError(f'the body of "{self._reason}" returned a chain, which nothing would run: '
                            "call its perform(), or add its steps with effect()")
        done = outcome if isinstance(outcome, Done) else Done(outcome)
        self.result = done.result
        return {} if done.inverse is None else {"inverse": self._peer.keep(done.inverse)}

"""Calls the program's functions with the arguments that they take."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from inspect import Parameter, Signature
from typing import Any

from ._errors import invalid

_POSITIONAL = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)
_ONE_INPUT = Parameter("input", Parameter.POSITIONAL_ONLY, default=None)


def _parameters(function: Callable[..., Any]) -> list[Parameter]:
    try:
        return list(inspect.signature(function).parameters.values())
    except ValueError:  # Some built-in functions have no signature.
        return [_ONE_INPUT]


class Handler:
    """A function that is offered the arguments in `offered`, and may take only the first few.

    It gets the first if it has a parameter for it, and a later one if that parameter has no default. A parameter
    with the last one's name gets that one, wherever it stands.
    """

    def __init__(self, function: Callable[..., Any], what: str, *offered: str) -> None:
        if not callable(function):
            raise invalid(f"{what} must be a function, not a {type(function).__name__}")
        if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
            raise invalid(f"{what} is a generator, so calling it would do nothing")
        self._function = function
        self.is_async = inspect.iscoroutinefunction(function) or inspect.iscoroutinefunction(type(function).__call__)

        parameters = _parameters(function)
        named = [each for each in parameters if each.name == offered[-1] and each.kind is not each.POSITIONAL_ONLY]
        positional = [each for each in parameters if each.kind in _POSITIONAL and each not in named]
        self._keyword = named[0].name if named and len(offered) > 1 else None
        if named and not self._keyword:
            positional = [each for each in parameters if each.kind in _POSITIONAL]
        room = len(offered) - bool(self._keyword)
        self._count = max(sum(each.default is each.empty for each in positional), min(len(positional), 1))
        if any(each.kind is each.VAR_POSITIONAL for each in parameters):
            self._count = max(self._count, room)
        try:
            if self._count > room:
                raise TypeError("it has too many parameters")
            self._call(Signature(parameters).bind, offered)
        except TypeError as error:
            raise invalid(f"{what} cannot be called with ({', '.join(offered)}) or fewer: {error}") from None
        # How the first argument is declared, if it is taken.
        self.first = Signature((positional or [_ONE_INPUT])[:min(self._count, 1)])

    def __call__(self, *arguments: Any) -> Any:
        return self._call(self._function, arguments)

    def _call(self, function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
        return function(*arguments[:self._count], **({self._keyword: arguments[-1]} if self._keyword else {}))


class PlainHandler(Handler):
    """One whose result is needed at once, and is never awaited."""

    def __init__(self, function: Callable[..., Any], what: str, *offered: str) -> None:
        super().__init__(function, what, *offered)
        self._what = what
        if self.is_async:
            raise invalid(f"{what} cannot be `async def`")

    def __call__(self, *arguments: Any) -> Any:
        result = super().__call__(*arguments)
        refuse_awaitable(result, f"{self._what} cannot return an awaitable")
        return result


def refuse_awaitable(result: Any, message: str) -> None:
    if inspect.iscoroutine(result):
        result.close()
    if inspect.isawaitable(result):
        raise invalid(message)

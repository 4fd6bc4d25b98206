"""Calls the user's functions, plain or `async`, with as many arguments as they take."""

from __future__ import annotations

import inspect
from collections.abc import Awaitable, Callable
from inspect import Parameter
from typing import Any

Function = Callable[..., Any]


def settled(result: Any) -> Any:
    """Waits for it, if it is awaitable."""
    if not isinstance(result, Awaitable):
        return result
    from ._loop import wait_for
    result = wait_for(result)
    return settled(result) if inspect.iscoroutine(result) else result


def check_function(function: object, what: str) -> None:
    if not callable(function):
        raise TypeError(f"{what} must be a function, not {type(function).__name__}")


def check_action(function: object, what: str) -> None:
    """For a function whose result nobody reads."""
    check_function(function, what)
    if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
        raise TypeError(f"{what} is a generator, so calling it would do nothing")


def as_method(function: Function) -> Function:
    """It is given an argument for each of its parameters."""
    return _taking(function, lambda parameter: True)


def as_body(function: Function) -> Function:
    """A parameter keeps its default, since `lambda item=item:` is how a loop's variable is captured."""
    return _taking(function, lambda parameter: parameter.default is Parameter.empty)


def _taking(function: Function, is_given: Callable[[Parameter], bool]) -> Function:
    try:
        parameters = list(inspect.signature(function).parameters.values())
    except ValueError:  # Some built-in functions have no signature.
        parameters = []
    positional = [each for each in parameters if each.kind <= Parameter.POSITIONAL_OR_KEYWORD and is_given(each)]
    count = None if any(each.kind is Parameter.VAR_POSITIONAL for each in parameters) else len(positional)
    return lambda *offered: settled(function(*offered[:count]))

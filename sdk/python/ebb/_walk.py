"""The walk over a value that both encoders make."""

from __future__ import annotations

import abc
import enum
from collections.abc import Callable, Mapping
from typing import Any

from ._tags import Json, check_limits


class Walk(abc.ABC):
    """Keeps to the limits and finds cycles. A depth counts the levels of the JSON."""

    def __init__(self, scalars: Mapping[type, Callable[[Any], Json]]) -> None:
        """A subclass is encoded as the first of its bases that `scalars` has."""
        self._scalars = scalars
        self._enclosing: set[int] = set()
        self._parts = 0

    def encode(self, value: Any, depth: int) -> Json:
        self._parts += 1
        check_limits(depth, self._parts)
        if isinstance(value, enum.Enum):
            return self._enum(value, depth)
        for base in type(value).__mro__:
            if base in self._scalars:
                return self._scalars[base](value)
        if id(value) in self._enclosing:
            raise self._refusal_of_a_cycle()
        self._enclosing.add(id(value))
        encoded = self._container(value, depth)
        self._enclosing.remove(id(value))
        return encoded

    @abc.abstractmethod
    def _enum(self, member: enum.Enum, depth: int) -> Json: ...

    @abc.abstractmethod
    def _container(self, value: Any, depth: int) -> Json: ...

    @abc.abstractmethod
    def _refusal_of_a_cycle(self) -> Exception: ...

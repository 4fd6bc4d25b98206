"""Names the program's own classes for the ledger, and finds them again without importing anything."""

from __future__ import annotations

import dataclasses
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ._errors import EffectError, invalid

_MAIN = ("__main__", "__mp_main__")


def _name_of_main() -> str:
    """The name under which another process would import this script, so that a worker finds its classes."""
    main = sys.modules["__main__"]
    spec = getattr(main, "__spec__", None)
    return str(spec.name) if spec else Path(getattr(main, "__file__", "__main__")).stem


def _look_up(name: str) -> list[Any]:
    module, _, path = name.partition(":")
    found: list[Any] = [sys.modules.get(module)]
    if module == _name_of_main():
        found.insert(0, sys.modules["__main__"])
    for part in path.split("."):
        found = [getattr(holder, "__dict__", {}).get(part) for holder in found]
    return found


def name_of(cls: type) -> str | None:
    """None if the name would not lead back to the class, as for one that is defined in a function."""
    name = f"{_name_of_main() if cls.__module__ in _MAIN else cls.__module__}:{cls.__qualname__}"
    return name if cls in _look_up(name) else None


def find(name: str, fits: Callable[[type], bool]) -> Any:
    for cls in _look_up(name):
        if isinstance(cls, type) and fits(cls):
            return cls
    raise invalid(f"a stored value is a {name}, and this process has no such class: import its module first")


def build_dataclass(name: str, stored: dict[str, Any]) -> Any:
    """Runs no `__init__`. A field that the class has gained since gets its default."""
    cls = find(name, dataclasses.is_dataclass)
    instance = cls.__new__(cls)
    for field in dataclasses.fields(cls):
        if field.name in stored:
            object.__setattr__(instance, field.name, stored[field.name])
        elif field.default is not dataclasses.MISSING:
            object.__setattr__(instance, field.name, field.default)
        elif field.default_factory is not dataclasses.MISSING:
            object.__setattr__(instance, field.name, field.default_factory())
        elif field.init:
            raise _lacks(name, field.name)
    return instance


def is_named_tuple(cls: type) -> bool:
    return issubclass(cls, tuple) and hasattr(cls, "_fields")


def build_named_tuple(name: str, stored: dict[str, Any]) -> Any:
    cls = find(name, is_named_tuple)
    fields = cls._field_defaults | stored
    for field in cls._fields:
        if field not in fields:
            raise _lacks(name, field)
    return tuple.__new__(cls, [fields[field] for field in cls._fields])


def _lacks(name: str, field: str) -> EffectError:
    return invalid(f"a stored {name} has no `{field}`: give that field a default")

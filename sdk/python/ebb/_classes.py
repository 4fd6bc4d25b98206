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


def short_name(cls: type) -> str:
    """A library's class by its top package, which stays while its modules move."""
    return f"{cls.__module__.partition('.')[0]}.{cls.__name__}"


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


def is_model(cls: type) -> bool:
    return "pydantic.BaseModel" in map(short_name, cls.__mro__)


def _is_pydantic_2(cls: type) -> bool:
    return hasattr(cls, "model_construct")


def model_parts(model: Any) -> tuple[dict[str, Any], list[str]]:
    """Its fields as they are, and the names of those that were given, which `exclude_unset` goes by."""
    if not _is_pydantic_2(type(model)):
        return vars(model), sorted(model.__fields_set__)
    declared = type(model).model_fields
    fields = {name: value for name, value in vars(model).items() if name in declared}
    return fields | (model.model_extra or {}), sorted(model.model_fields_set)


def build_model(name: str, stored: dict[str, Any], given: list[str]) -> Any:
    """Runs no validator, since the fields have been through them."""
    cls = find(name, is_model)
    construct, fields = (cls.model_construct, cls.model_fields) if _is_pydantic_2(cls) else (
        cls.construct, cls.__fields__)
    model = construct(_fields_set=set(given), **stored)
    for field in fields:
        if field in stored:  # pydantic may have taken its name for another field's alias.
            vars(model)[field] = stored[field]
        elif field not in vars(model):
            raise _lacks(name, field)
    return model


def _lacks(name: str, field: str) -> EffectError:
    return invalid(f"a stored {name} has no `{field}`: give that field a default")

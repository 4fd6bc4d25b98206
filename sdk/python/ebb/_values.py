"""Python's values as the protocol's tagged JSON, and back."""

from __future__ import annotations

import base64
import dataclasses
import enum
import itertools
import json
import re
from collections.abc import Callable, Iterable, Mapping
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path, PurePath, PurePosixPath
from typing import Any, NamedTuple
from uuid import UUID
from zoneinfo import ZoneInfo

from . import _classes, _tags
from ._errors import EffectError, invalid
from ._lines import SURROGATE
from ._records import ReceiptRef, ScopeRef
from ._tags import TAG, Json, tagged, to_base64
from ._walk import Walk

_SURROGATE_PAIR = re.compile("[\ud800-\udbff][\udc00-\udfff]")
_local_numbers = itertools.count(1)

Locals = dict[int, Any]


class Payload(NamedTuple):
    """A value as it is sent. If it cannot be stored, `locals` keeps it and `obstacle` says why."""

    json: Json
    locals: Locals
    obstacle: str | None = None


class _Unstorable(Exception):
    pass


def encode(value: Any) -> Payload:
    """Raises EFFECT_LIMIT_EXCEEDED for a value that is too deep or too large."""
    try:
        return Payload(_Encoder().encode(value, 0), {})
    except _Unstorable as obstacle:
        number = next(_local_numbers)
        return Payload(tagged("local", number), {number: value}, str(obstacle))


def encode_storable(value: Any, what: str, code: str = "EFFECT_INVALID") -> Json:
    payload = encode(value)
    if payload.obstacle:
        raise EffectError(code, f"{what} cannot be stored: it holds {payload.obstacle}")
    return payload.json


def encode_to_compare(inputs: Any) -> Json:
    try:
        return _ComparingEncoder().encode(inputs, 0)
    except _Unstorable as obstacle:
        raise invalid(f"`inputs` cannot be compared: it holds {obstacle}") from None


def _is_unicode(text: str) -> bool:
    return text.isascii() or not SURROGATE.search(text)


def _encode_text(text: str) -> Json:
    if _is_unicode(text):
        return text
    if _SURROGATE_PAIR.search(text):  # UTF-16 would join the two.
        return tagged("utf32", to_base64(text.encode("utf-32-le", "surrogatepass")))
    return tagged("utf16", to_base64(text.encode("utf-16-le", "surrogatepass")))


def _encode_int(number: int) -> Json:
    # Decimal has no limit on digits, as str() has.
    return _tags.encode_int(number) if _tags.has_64_bits(number) else tagged("bigint", str(Decimal(number)))


def _encode_clock(tag: str, value: datetime | time) -> Json:
    zone = value.tzinfo.key if isinstance(value.tzinfo, ZoneInfo) else None
    return tagged(tag, [value.isoformat(), zone, value.fold])


def _encode_datetime(value: datetime) -> Json:
    return _tags.encode_time(value) if value.tzinfo is UTC else _encode_clock("datetime", value)


_SCALARS: dict[type, Callable[[Any], Json]] = {
    type(None): lambda value: None,
    bool: lambda value: value,
    str: _encode_text,
    int: _encode_int,
    float: _tags.encode_float,
    bytes: _tags.encode_bytes,
    bytearray: lambda value: tagged("bytearray", to_base64(value)),
    datetime: _encode_datetime,
    date: lambda value: tagged("day", value.isoformat()),
    time: lambda value: _encode_clock("timeofday", value),
    timedelta: _tags.encode_duration,
    Decimal: lambda value: tagged("decimal", str(value)),
    UUID: lambda value: tagged("uuid", str(value)),
    Path: lambda value: tagged("path", _encode_text(str(value))),
    PurePosixPath: lambda value: tagged("purepath", _encode_text(str(value))),
    ScopeRef: lambda value: tagged("scope", dict(value)),
    ReceiptRef: lambda value: tagged("receipt", dict(value)),
}


class _Encoder(Walk):
    """A tagged container takes two or three levels."""

    def __init__(self) -> None:
        super().__init__(_SCALARS)

    def _refusal_of_a_cycle(self) -> Exception:
        return _Unstorable("a cycle")

    def _enum(self, member: enum.Enum, depth: int) -> Json:
        return tagged("enum", [self._name(member), member.value if isinstance(member, enum.Flag) else member.name])

    def _container(self, value: Any, depth: int) -> Json:
        if dataclasses.is_dataclass(type(value)):
            names = [field.name for field in dataclasses.fields(value) if hasattr(value, field.name)]
            return self._instance("dataclass", value, names, depth)
        if _classes.is_named_tuple(type(value)):
            return self._instance("namedtuple", value, value._fields, depth)
        if _classes.is_model(type(value)):
            return self._model(value, depth)
        if isinstance(value, Mapping):
            return self._mapping(value, depth)
        if isinstance(value, list):
            return self._items(value, depth + 1)
        if isinstance(value, tuple):
            return tagged("tuple", self._items(value, depth + 2))
        if isinstance(value, (set, frozenset)):
            return tagged("set" if isinstance(value, set) else "frozenset", self._members(value, depth + 2))
        return self._mapping(_to_dict(value), depth)

    def _items(self, items: Iterable[Any], depth: int) -> list[Json]:
        return [self.encode(item, depth) for item in items]

    def _members(self, members: Iterable[Any], depth: int) -> list[Json]:
        return self._items(members, depth)

    def _pairs(self, mapping: Mapping[Any, Any], depth: int) -> list[Json]:
        return [self._items(pair, depth) for pair in mapping.items()]

    def _mapping(self, mapping: Mapping[Any, Any], depth: int) -> Json:
        has_text_keys = all(type(key) is str for key in mapping)
        if has_text_keys and TAG not in mapping and all(map(_is_unicode, mapping)):
            return {key: self.encode(item, depth + 1) for key, item in mapping.items()}
        return tagged("object" if has_text_keys else "map", self._pairs(mapping, depth + 3))

    def _model(self, model: Any, depth: int) -> Json:
        name, (fields, given) = _classes.name_of(type(model)), _classes.model_parts(model)
        if name is None:
            return self._mapping(fields, depth)
        return tagged("model", [name, self._mapping(fields, depth + 2), self._items(given, depth + 3)])

    def _instance(self, tag: str, value: Any, fields: Iterable[str], depth: int) -> Json:
        stored = {name: self.encode(getattr(value, name), depth + 3) for name in fields}
        return tagged(tag, [self._name(value), stored])

    @staticmethod
    def _name(value: Any) -> str:
        name = _classes.name_of(type(value))
        if name is None:
            raise _Unstorable(f"a {type(value).__qualname__}, which no other process could find by that name")
        return name


class _ComparingEncoder(_Encoder):
    """Encodes equal values alike. The child sorts the members of plain objects, but cannot see into our tags."""

    def encode(self, value: Any, depth: int) -> Json:
        return super().encode(int(value) if type(value) is float and value.is_integer() else value, depth)

    def _members(self, members: Iterable[Any], depth: int) -> list[Json]:
        return sorted(super()._members(members, depth), key=json.dumps)

    def _pairs(self, mapping: Mapping[Any, Any], depth: int) -> list[Json]:
        return sorted(super()._pairs(mapping, depth), key=lambda pair: json.dumps(pair[0]))


def _to_dict(value: Any) -> Mapping[Any, Any]:
    kind = type(value).__qualname__
    if not hasattr(type(value), "to_dict"):
        raise _Unstorable(f"a {kind}")
    try:
        return dict(value.to_dict())
    except Exception as error:
        raise _Unstorable(f"a {kind}, whose to_dict() gives no dict ({type(error).__name__})") from error


def _decode_clock(cls: type[datetime] | type[time], text: str, zone: str | None, fold: int) -> datetime | time:
    value = cls.fromisoformat(text)
    return value.replace(tzinfo=ZoneInfo(zone) if zone else value.tzinfo, fold=fold)


def _decode_enum(name: str, member: str | int) -> Any:
    cls = _classes.find(name, lambda found: issubclass(found, enum.Enum))
    if isinstance(member, int):
        return cls(member)
    if member not in cls.__members__:
        raise invalid(f"a stored value is {name}.{member}, which that class no longer has")
    return cls[member]


_READERS: dict[str, Callable[[Any], Any]] = {
    **_tags.READERS,
    "undefined": lambda content: None,
    "bigint": lambda text: int(Decimal(text)),
    "utf16": lambda text: base64.b64decode(text).decode("utf-16-le", "surrogatepass"),
    "utf32": lambda text: base64.b64decode(text).decode("utf-32-le", "surrogatepass"),
    "bytearray": lambda text: bytearray(base64.b64decode(text)),
    "datetime": lambda parts: _decode_clock(datetime, *parts),
    "timeofday": lambda parts: _decode_clock(time, *parts),
    "day": date.fromisoformat,
    "decimal": Decimal,
    "uuid": UUID,
    "path": Path,
    "purepath": PurePath,
    "scope": ScopeRef,
    "receipt": ReceiptRef,
    "map": dict,
    "tuple": tuple,
    "set": set,
    "frozenset": frozenset,
    "enum": lambda parts: _decode_enum(*parts),
    "dataclass": lambda parts: _classes.build_dataclass(*parts),
    "model": lambda parts: _classes.build_model(*parts),
    "namedtuple": lambda parts: _classes.build_named_tuple(*parts),
}


def decode(encoded: Json, kept: Locals) -> Any:
    def read(tag: str, content: Any) -> Any:
        if tag == "local":
            return kept[content]
        if tag not in _READERS:
            raise invalid(f"a stored value has the tag `{tag}`, which the Python SDK cannot read")
        return _READERS[tag](content)

    return _tags.decode_with(read, encoded)

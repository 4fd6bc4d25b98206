"""Python's values as the protocol's tagged JSON, and back."""

from __future__ import annotations

import base64
import dataclasses
import enum
import itertools
import json
import math
import re
from collections.abc import Callable, Iterable, Mapping
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path, PurePath, PurePosixPath
from typing import Any, NamedTuple
from uuid import UUID
from zoneinfo import ZoneInfo

from . import _classes
from ._errors import EffectError, invalid
from ._records import EPOCH, Json, ReceiptRef, ScopeRef

TAG = "$ebb"
SURROGATE = re.compile("[\ud800-\udfff]")
_SURROGATE_PAIR = re.compile("[\ud800-\udbff][\udc00-\udfff]")
_MAX_DEPTH = 100
_MAX_PARTS = 2**25  # The ledger counts 8 bytes for each, and stores 256 MiB at most.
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
        return Payload(_tagged("local", number), {number: value}, str(obstacle))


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


def _tagged(tag: str, content: Json) -> Json:
    return {TAG: tag, "v": content}


def _base64(data: bytes | bytearray) -> str:
    return base64.b64encode(data).decode()


def _is_unicode(text: str) -> bool:
    return text.isascii() or not SURROGATE.search(text)


def _encode_text(text: str) -> Json:
    if _is_unicode(text):
        return text
    if _SURROGATE_PAIR.search(text):  # UTF-16 would join the two.
        return _tagged("utf32", _base64(text.encode("utf-32-le", "surrogatepass")))
    return _tagged("utf16", _base64(text.encode("utf-16-le", "surrogatepass")))


def _encode_int(number: int) -> Json:
    if abs(number) < 2**53:
        return number
    # Decimal has no limit on digits, as str() has.
    return _tagged("int" if -2**63 <= number < 2**64 else "bigint", str(Decimal(number)))


def _encode_float(number: float) -> Json:
    return number if math.isfinite(number) and not number.is_integer() else _tagged("float", json.dumps(number))


def _seconds_and_nanoseconds(length: timedelta) -> list[int]:
    return [length.days * 86_400 + length.seconds, length.microseconds * 1000]


def _encode_clock(tag: str, value: datetime | time) -> Json:
    zone = value.tzinfo.key if isinstance(value.tzinfo, ZoneInfo) else None
    return _tagged(tag, [value.isoformat(), zone, value.fold])


def _encode_datetime(value: datetime) -> Json:
    if value.tzinfo is UTC:
        return _tagged("time", _seconds_and_nanoseconds(value - EPOCH))
    return _encode_clock("datetime", value)


# A subclass is stored as the first of its bases that is here.
_SCALARS: dict[type, Callable[[Any], Json]] = {
    type(None): lambda value: None,
    bool: lambda value: value,
    str: _encode_text,
    int: _encode_int,
    float: _encode_float,
    bytes: lambda value: _tagged("bytes", _base64(value)),
    bytearray: lambda value: _tagged("bytearray", _base64(value)),
    datetime: _encode_datetime,
    date: lambda value: _tagged("day", value.isoformat()),
    time: lambda value: _encode_clock("timeofday", value),
    timedelta: lambda value: _tagged("duration", _seconds_and_nanoseconds(value)),
    Decimal: lambda value: _tagged("decimal", str(value)),
    UUID: lambda value: _tagged("uuid", str(value)),
    Path: lambda value: _tagged("path", _encode_text(str(value))),
    PurePosixPath: lambda value: _tagged("purepath", _encode_text(str(value))),
    ScopeRef: lambda value: _tagged("scope", dict(value)),
    ReceiptRef: lambda value: _tagged("receipt", dict(value)),
}


class _Encoder:
    """A depth counts the levels of the JSON, of which a tagged container takes two or three."""

    def __init__(self) -> None:
        self._enclosing: set[int] = set()
        self._parts = 0

    def encode(self, value: Any, depth: int) -> Json:
        self._parts += 1
        if depth > _MAX_DEPTH:
            raise EffectError("EFFECT_LIMIT_EXCEEDED", f"a value nests more than {_MAX_DEPTH} levels deep")
        if self._parts > _MAX_PARTS:
            raise EffectError("EFFECT_LIMIT_EXCEEDED", f"a value has more than {_MAX_PARTS} parts")
        if isinstance(value, enum.Enum):
            return _tagged("enum", [self._name(value), value.value if isinstance(value, enum.Flag) else value.name])
        for base in type(value).__mro__:
            if base in _SCALARS:
                return _SCALARS[base](value)
        if id(value) in self._enclosing:
            raise _Unstorable("a cycle")
        self._enclosing.add(id(value))
        encoded = self._container(value, depth)
        self._enclosing.remove(id(value))
        return encoded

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
            return _tagged("tuple", self._items(value, depth + 2))
        if isinstance(value, (set, frozenset)):
            return _tagged("set" if isinstance(value, set) else "frozenset", self._members(value, depth + 2))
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
        return _tagged("object" if has_text_keys else "map", self._pairs(mapping, depth + 3))

    def _model(self, model: Any, depth: int) -> Json:
        name, (fields, given) = _classes.name_of(type(model)), _classes.model_parts(model)
        if name is None:
            return self._mapping(fields, depth)
        return _tagged("model", [name, self._mapping(fields, depth + 2), self._items(given, depth + 3)])

    def _instance(self, tag: str, value: Any, fields: Iterable[str], depth: int) -> Json:
        stored = {name: self.encode(getattr(value, name), depth + 3) for name in fields}
        return _tagged(tag, [self._name(value), stored])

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


def _decode_length(parts: list[int]) -> timedelta:
    return timedelta(seconds=parts[0], microseconds=parts[1] // 1000)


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


# Each is given its tag's content, already decoded.
_READERS: dict[str, Callable[[Any], Any]] = {
    "undefined": lambda content: None,
    "int": int,
    "bigint": lambda text: int(Decimal(text)),
    "float": float,
    "utf16": lambda text: base64.b64decode(text).decode("utf-16-le", "surrogatepass"),
    "utf32": lambda text: base64.b64decode(text).decode("utf-32-le", "surrogatepass"),
    "bytes": base64.b64decode,
    "bytearray": lambda text: bytearray(base64.b64decode(text)),
    "time": lambda parts: EPOCH + _decode_length(parts),
    "duration": _decode_length,
    "datetime": lambda parts: _decode_clock(datetime, *parts),
    "timeofday": lambda parts: _decode_clock(time, *parts),
    "day": date.fromisoformat,
    "decimal": Decimal,
    "uuid": UUID,
    "path": Path,
    "purepath": PurePath,
    "scope": ScopeRef,
    "receipt": ReceiptRef,
    "object": dict,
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
    if isinstance(encoded, list):
        return [decode(item, kept) for item in encoded]
    if not isinstance(encoded, dict):
        return encoded
    if TAG not in encoded:
        return {key: decode(item, kept) for key, item in encoded.items()}
    tag, content = encoded[TAG], decode(encoded.get("v"), kept)
    if tag == "local":
        return kept[content]
    if tag not in _READERS:
        raise invalid(f"a stored value has the tag `{tag}`, which the Python SDK cannot read")
    return _READERS[tag](content)

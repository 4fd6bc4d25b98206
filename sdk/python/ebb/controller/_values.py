"""Python's values as a manifest's, and back."""

from __future__ import annotations

import dataclasses
import enum
import itertools
from collections.abc import AsyncIterator, Callable, Iterator, Mapping, MappingView, Sequence
from datetime import date, datetime, time, timedelta
from typing import Any

from .. import _classes, _tags
from .._tags import TAG, Json, tagged
from .._walk import Walk
from ._sources import Source, StreamSource

# By name, so that their modules are not imported.
_AS_TEXT = {"decimal.Decimal", "uuid.UUID", "pathlib.PurePath"}


class Values:
    def __init__(self, keep: Callable[[Source], int], read_stream: Callable[[int], Any]) -> None:
        self._keep = keep
        self._readers = {**_tags.READERS, "stream": read_stream}

    def encode(self, value: Any, after_last_stream: Callable[[], None] = lambda: None) -> Json:
        encoder = _Encoder()
        encoded = encoder.encode(value, 0)
        closings = itertools.count(1)
        count = len(encoder.streams)

        def on_close() -> None:
            if next(closings) == count:
                after_last_stream()

        for stream in encoder.streams:  # Only now, so that a value that is refused leaves none behind.
            stream["v"] = self._keep(StreamSource(stream["v"], on_close))
        return encoded

    def encode_attributes(self, attributes: Mapping[str, Any]) -> Json:
        """A log record must not fail the work that it tells of, so what is not data, as an exception, becomes text."""
        return self.encode({str(name): item if _is_data(item) else str(item) for name, item in attributes.items()})

    def decode(self, encoded: Json, **more_readers: Callable[[Any], Any]) -> Any:
        def read(tag: str, content: Any) -> Any:
            if reader := self._readers.get(tag) or more_readers.get(tag):
                return reader(content)
            raise ValueError(f"a value has the tag `{tag}`, which the Python host cannot read")

        return _tags.decode_with(read, encoded)


def _is_data(value: Any) -> bool:
    encoder = _Encoder()
    try:
        encoder.encode(value, 3)  # As deep as a member can lie.
    except Exception:
        return False
    return not encoder.streams


def _refusal(what: str) -> TypeError:
    return TypeError(f"a manifest has no value for {what}")


def _encode_int(number: int) -> Json:
    if not _tags.has_64_bits(number):
        raise _refusal("an integer of more than 64 bits")
    return _tags.encode_int(number)


def _encode_datetime(instant: datetime) -> Json:
    if instant.utcoffset() is None:
        raise _refusal("a datetime without a time zone")
    return _tags.encode_time(instant)


_SCALARS: dict[type, Callable[[Any], Json]] = {
    **dict.fromkeys([type(None), bool, str], lambda value: value),
    **dict.fromkeys([bytes, bytearray, memoryview], _tags.encode_bytes),
    **dict.fromkeys([date, time], lambda value: value.isoformat()),
    int: _encode_int,
    float: _tags.encode_float,
    datetime: _encode_datetime,
    timedelta: _tags.encode_duration,
}


class _Encoder(Walk):
    def __init__(self) -> None:
        super().__init__(_SCALARS)
        self.streams: list[Json] = []

    def _refusal_of_a_cycle(self) -> Exception:
        return _refusal("a cycle")

    def _enum(self, member: enum.Enum, depth: int) -> Json:
        return self.encode(member.value, depth)

    def _container(self, value: Any, depth: int) -> Json:
        cls = type(value)
        if isinstance(value, Mapping):
            return self._mapping(value, depth)
        if isinstance(value, (Sequence, MappingView)):
            return [self.encode(item, depth + 1) for item in value]  # type: ignore[union-attr]
        if isinstance(value, (Iterator, AsyncIterator)):
            self.streams.append(tagged("stream", value))
            return self.streams[-1]
        if dataclasses.is_dataclass(cls):
            return self._mapping({field.name: getattr(value, field.name) for field in dataclasses.fields(cls)}, depth)
        if _classes.is_model(cls):
            return self._mapping(_classes.model_parts(value)[0], depth)
        if not _AS_TEXT.isdisjoint(map(_classes.short_name, cls.__mro__)):
            return str(value)
        if hasattr(cls, "to_dict"):
            return self._mapping(dict(value.to_dict()), depth)
        raise _refusal(f"an object of the class {cls.__qualname__}")

    def _mapping(self, mapping: Mapping[Any, Any], depth: int) -> Json:
        for key in mapping:
            if not isinstance(key, str):
                raise _refusal(f"a dict with a key of the class {type(key).__qualname__}, since keys are text")
        if TAG in mapping:
            return tagged("object", [[key, self.encode(item, depth + 3)] for key, item in mapping.items()])
        return {key: self.encode(item, depth + 1) for key, item in mapping.items()}

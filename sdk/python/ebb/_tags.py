"""The protocol's own tags, for the values that JSON lacks, and the limits of a value."""

from __future__ import annotations

import base64
import json
import math
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import Any

from ._errors import EffectError

Json = Any

TAG = "$ebb"
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MAX_DEPTH = 100
_MAX_PARTS = 2**25  # The ledger counts 8 bytes for each, and stores 256 MiB at most.


def check_limits(depth: int, parts: int) -> None:
    if depth > _MAX_DEPTH:
        raise EffectError("EFFECT_LIMIT_EXCEEDED", f"a value nests more than {_MAX_DEPTH} levels deep")
    if parts > _MAX_PARTS:
        raise EffectError("EFFECT_LIMIT_EXCEEDED", f"a value has more than {_MAX_PARTS} parts")


def tagged(tag: str, content: Json) -> Json:
    return {TAG: tag, "v": content}


def to_base64(data: bytes | bytearray | memoryview) -> str:
    return base64.b64encode(data).decode()


def has_64_bits(number: int) -> bool:
    return -2**63 <= number < 2**64


def encode_int(number: int) -> Json:
    """For one that has 64 bits."""
    return number if abs(number) < 2**53 else tagged("int", json.dumps(number))


def encode_float(number: float) -> Json:
    return number if math.isfinite(number) and not number.is_integer() else tagged("float", json.dumps(number))


def encode_bytes(data: bytes | bytearray | memoryview) -> Json:
    return tagged("bytes", to_base64(data))


def encode_time(instant: datetime) -> Json:
    """For one that has a time zone."""
    return tagged("time", _seconds_and_nanoseconds(instant - EPOCH))


def encode_duration(length: timedelta) -> Json:
    return tagged("duration", _seconds_and_nanoseconds(length))


def _seconds_and_nanoseconds(length: timedelta) -> list[int]:
    return [length.days * 86_400 + length.seconds, length.microseconds * 1000]


def _decode_length(parts: list[int]) -> timedelta:
    return timedelta(seconds=parts[0], microseconds=parts[1] // 1000)


# Each is given its tag's content, already decoded.
READERS: dict[str, Callable[[Any], Any]] = {
    "int": int,
    "float": float,
    "bytes": base64.b64decode,
    "time": lambda parts: EPOCH + _decode_length(parts),
    "duration": _decode_length,
    "object": dict,
}


def decode_with(read: Callable[[str, Any], Any], encoded: Json) -> Any:
    """`read` is given each tag and its content, innermost first."""
    if isinstance(encoded, list):
        return [decode_with(read, item) for item in encoded]
    if not isinstance(encoded, dict):
        return encoded
    if TAG not in encoded:
        return {key: decode_with(read, item) for key, item in encoded.items()}
    return read(encoded[TAG], decode_with(read, encoded.get("v")))

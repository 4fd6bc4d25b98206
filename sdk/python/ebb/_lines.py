"""The protocol's messages as lines on a socket."""

from __future__ import annotations

import contextlib
import json
import re
import socket
from collections.abc import Iterator

from ._errors import EffectError, invalid
from ._tags import Json

SURROGATE = re.compile("[\ud800-\udfff]")
_MAX_LINE = 512 << 20
_to_json = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode


def to_line(message: dict[str, Json]) -> bytes:
    try:
        text = _to_json({"jsonrpc": "2.0", **message})
    except (TypeError, ValueError) as error:
        raise invalid(f"an argument is of the wrong type: {error}") from None
    line = (text if text.isascii() else SURROGATE.sub("\ufffd", text)).encode() + b"\n"
    if len(line) > _MAX_LINE:
        raise EffectError("EFFECT_LIMIT_EXCEEDED", f"a value takes more than {_MAX_LINE >> 20} MiB as JSON")
    return line


def read_lines(connection: socket.socket) -> Iterator[bytearray]:
    """Those that are not blank, until the connection ends."""
    # Not makefile(): its lock would be held for ever in a fork.
    begun = bytearray()
    with contextlib.suppress(ConnectionResetError):
        while chunk := connection.recv(1 << 16):
            begun += chunk
            if b"\n" in chunk:
                *lines, begun = begun.split(b"\n")
                yield from (line for line in lines if line.strip())

"""A resource's log."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .._tags import Json
from ._contexts import AMBIENT
from ._peer import Peer

Attributes = Mapping[str, Any] | None


class Log:
    def __init__(self, peer: Peer, resource: int) -> None:
        self._peer = peer
        self._resource = resource

    def trace(self, message: object, attributes: Attributes = None) -> None:
        self._write("trace", message, attributes)

    def debug(self, message: object, attributes: Attributes = None) -> None:
        self._write("debug", message, attributes)

    def info(self, message: object, attributes: Attributes = None) -> None:
        self._write("info", message, attributes)

    def warn(self, message: object, attributes: Attributes = None) -> None:
        self._write("warn", message, attributes)

    def error(self, message: object, attributes: Attributes = None) -> None:
        self._write("error", message, attributes)

    def _write(self, level: str, message: object, attributes: Attributes) -> None:
        record: dict[str, Json] = {"resource": self._resource, "level": level, "message": str(message)}
        if attributes:
            record["attributes"] = self._peer.values.encode_attributes(attributes)
        self._peer.notify("log", record, AMBIENT.get())

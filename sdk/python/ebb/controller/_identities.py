"""Handles and zones, which cross as ids. Two are equal if their ids are, so they can be the keys of a dict."""

from __future__ import annotations

from dataclasses import dataclass, field

from .._tags import Json


@dataclass(frozen=True)
class Declaration:
    kind: str
    name: str


@dataclass(frozen=True)
class Handle:
    """Names one live instance of a resource."""

    id: str
    ref: Declaration = field(compare=False)


@dataclass(frozen=True)
class ZoneEntry:
    """Names one opening of a zone."""

    id: str
    kind: str = field(compare=False)
    provider: Handle = field(compare=False)
    key: Handle | None = field(compare=False)


@dataclass(frozen=True)
class OpenZone:
    entry: ZoneEntry
    attributes: dict[str, str]


def read_handle(handle: Json) -> Handle:
    return Handle(handle["id"], Declaration(handle["ref"]["kind"], handle["ref"]["name"]))


def read_entry(entry: Json) -> ZoneEntry:
    key = read_handle(entry["key"]) if entry.get("key") else None
    return ZoneEntry(entry["id"], entry["kind"], read_handle(entry["provider"]), key)

"""An effect's functions and safeguards, as the program declares them and as the child is told."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from datetime import timedelta
from typing import Any, Literal

from ._errors import EffectError, invalid
from ._exchanges import LOCK
from ._records import Undo
from ._session import SESSION, log
from ._signatures import Handler, PlainHandler
from ._tags import Json
from ._values import Payload, encode

Length = timedelta | str
ErrorTest = Callable[[Any], object]

_by_number: list[Definition] = []
_identities: set[tuple[str, int]] = set()


def length(value: Length | None, what: str) -> Json:
    if isinstance(value, timedelta):
        return -(-value // timedelta(milliseconds=1))
    if value is None or isinstance(value, str):
        return value
    raise invalid(f'`{what}` must be a timedelta, or text with a unit such as "10s"')


@dataclass(frozen=True, kw_only=True)
class Safeguards:
    """How the unknown outcome of one change is settled without a person."""

    idempotent: str | None = None
    idempotent_for: Length | None = None
    verify: Callable[..., Any] | None = None
    verify_after: Length | None = None
    refused: ErrorTest | None = None


@dataclass(frozen=True)
class Recover(Safeguards):
    """An undo with a capture or with safeguards. Those of `effect()` itself cover only the execution."""

    execute: Callable[[Undo], object] | Callable[[], object]
    _: KW_ONLY
    capture: Callable[..., Any] | None = None
    on_conflict: Literal["list"] | None = None


@dataclass(frozen=True)
class Unneeded:
    """Says why a change needs no undo. A rollback counts it as undone."""

    reason: str


def _optional(function: Callable[..., Any] | None, what: str, *offered: str) -> Handler | None:
    return None if function is None else Handler(function, what, *offered)


def _plain(function: Callable[..., Any] | None, what: str, offered: str) -> Handler | None:
    return None if function is None else PlainHandler(function, what, offered)


class Change:
    """The execution or the undo."""

    def __init__(self, function: Callable[..., Any], safeguards: Safeguards, what: str, *offered: str) -> None:
        if not isinstance(safeguards.idempotent, str | None):
            raise invalid(f"`idempotent` of {what} must be text: the reason why a repeat is harmless")
        self.send = Handler(function, what, *offered)
        self.verify = _optional(safeguards.verify, f"`verify` of {what}", *offered)
        self.refused = _plain(safeguards.refused, f"`refused` of {what}", "error")
        self.declared = {
            "idempotent": safeguards.idempotent,
            "idempotentFor": length(safeguards.idempotent_for, "idempotent_for"),
            "verify": bool(self.verify),
            "verifyAfter": length(safeguards.verify_after, "verify_after"),
        }


class Definition:
    def __init__(self, id: str, version: int, execute: Callable[..., Any], safeguards: Safeguards, *,
                 recover: Recover | Unneeded | None, resource: Callable[..., Any] | None,
                 unknown: ErrorTest | None) -> None:
        if type(version) is not int:
            raise invalid(f"the `version` of {id} must be an integer")
        undo = recover if isinstance(recover, Recover) else None
        self.id, self.version = id, version
        self.execute = Change(execute, safeguards, f"the executor of {id}", "input", "execution")
        if {"self", "cls"} & self.execute.send.first.parameters.keys():
            raise invalid(f"the executor of {id} is a method, which would get the input in place of its object: "
                          f'use a function, or a bound method, as in ebb.effect("{id}", gateway.charge)')
        self.recover = Change(undo.execute, undo, f"the undo of {id}", "undo") if undo else None
        self.capture = _optional(undo.capture, f"`capture` of {id}", "input", "receipt") if undo else None
        self.resource = _plain(resource, f"`resource` of {id}", "input")
        self.unknown = _plain(unknown, f"`unknown` of {id}", "error")
        self._has_warned = False
        self._register({
            "id": id,
            "version": version,
            "resource": bool(self.resource),
            "capture": bool(self.capture),
            "execute": self.execute.declared,
            "recover": self.recover.declared if self.recover else None,
            "unneeded": recover.reason if isinstance(recover, Unneeded) else None,
            "onConflict": undo.on_conflict if undo else None,
        })

    def _register(self, declared: dict[str, Json]) -> None:
        with LOCK:
            if (self.id, self.version) in _identities:
                raise EffectError("EFFECT_DUPLICATE_ID", f"{self.id} is already defined at version {self.version}")
            self.number = len(_by_number) + 1
            SESSION.define({"effect": self.number, **declared})
            _by_number.append(self)
            _identities.add((self.id, self.version))

    def encode(self, value: Any, what: str) -> Payload:
        payload = encode(value)
        if payload.obstacle and self.recover and not self._has_warned:
            self._has_warned = True
            log.warning("%s could not be undone after a crash: its %s cannot be stored, since it holds %s",
                        self.id, what, payload.obstacle)
        return payload


def definition_numbered(number: int) -> Definition:
    return _by_number[number - 1]

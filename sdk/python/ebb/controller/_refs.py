"""What a config holds besides data: other resources, and fields that are evaluated for each call."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .._tags import Json
from ._contexts import Context
from ._identities import Handle, read_handle
from ._peer import Peer


class Ref:
    def __init__(self, peer: Peer, resource: int, described: Json) -> None:
        self.kind: str = described["kind"]
        self.name: str = described["name"]
        self._peer = peer
        self._params = {"resource": resource, "ref": described["ref"]}

    def __repr__(self) -> str:
        return f"<Ref {self.kind} {self.name}>"

    def invoke(self, inputs: Any = None, context: Context | None = None) -> Any:
        given = {} if inputs is None else {"inputs": self._peer.values.encode(inputs)}
        return self._ask("ref.invoke", context, **given)

    def run(self, context: Context | None = None) -> None:
        self._ask("ref.run", context)

    def provide(self) -> Any:
        return self._ask("ref.provide")

    def snapshot(self) -> Any:
        return self._ask("ref.snapshot")

    def handle(self) -> Handle:
        return read_handle(self._ask("ref.handle"))

    def _ask(self, method: str, context: Context | None = None, **params: Json) -> Any:
        return self._peer.values.decode(self._peer.request(method, self._params | params, context))


class Field:
    """Calling it evaluates its expressions, or runs its steps. They see `names`."""

    def __init__(self, peer: Peer, resource: int, number: int) -> None:
        self._peer = peer
        self._params = {"resource": resource, "field": number}

    def __call__(self, names: Mapping[str, Any] | None = None, context: Context | None = None) -> Any:
        given = {} if names is None else {"names": self._peer.values.encode(names)}
        return self._peer.values.decode(self._peer.request("field.evaluate", self._params | given, context))

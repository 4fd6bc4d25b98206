"""One call of Ebb's, which is the context of its code and is answered whatever that does."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

from .._lines import to_line
from .._tags import Json
from ._contexts import AMBIENT, Context
from ._failures import describe, is_unknown
from ._peer import Peer
from ._places import definition_of, place_of


class Call(Context):
    def __init__(self, peer: Peer, message: Json) -> None:
        super().__init__()
        self.id: int = message["id"]
        self.params: Json = message.get("params") or {}
        self.inside_change = bool(self.params.get("change"))
        # The user's function or generator that this call runs.
        self.code: object = None
        # The request whose thread is to run it.
        self.request = peer.request_about(self.params.get("body") or self.params.get("chain"))
        self._peer = peer
        self._has_worked = False
        self._is_answered = False

    def mark_applied(self) -> None:
        with self._peer.sending:
            if not self._is_answered:
                self._peer.notify("applied", {}, self)

    def encode_result(self, result: Any) -> Json:
        """From here on an error is no proof that nothing happened."""
        self._has_worked = True
        # Only that can wake a generator that waits on this context, although nobody reads it any more.
        return self._peer.values.encode(result, lambda: self._cancel("the streams that the call returned have ended"))

    def serve(self, handler: Callable[[Call], Json]) -> None:
        """Sets the ambient context, so run it in a copy of the context variables."""
        AMBIENT.set(self)
        handled = sys.exception()
        try:
            self._answer({"result": handler(self)})
        except BaseException as error:
            self._fail(error, handled)

    def refuse(self, code: int, message: str) -> None:
        self._answer({"error": {"code": code, "message": message}})

    def _within(self) -> int | None:
        return self.id if not self._is_answered or self.params.get("bound") else None

    def _fail(self, error: BaseException, handled: BaseException | None) -> None:
        if self.request:
            self.request.failures[self.id] = error
        else:
            self._peer.remember_failure(self.id, error)
        try:
            data = describe(error, self.id, self._peer.values.encode)
            data["unknown"] = self._has_worked or is_unknown(error, handled)
            if place := place_of(error) or definition_of(self.code):
                data["at"] = place
            self._answer({"error": {"code": -32000, "message": data.pop("message"), "data": data}})
        except BaseException as obstacle:  # Reading an exception runs the user's code, and it may be too large.
            message = f"a {type(error).__name__} could not be reported, because of a {type(obstacle).__name__}"
            self._answer({"error": {"code": -32000, "message": message, "data": {"unknown": True}}})

    def _answer(self, fields: dict[str, Json]) -> None:
        line = to_line({"id": self.id, **fields})
        with self._peer.sending:
            self._is_answered = True
            self._peer.write(line)

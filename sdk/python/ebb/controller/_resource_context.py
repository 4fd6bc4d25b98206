"""The `ctx` that a controller is given."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import Any

from .._tags import Json
from ._calls import Call
from ._chains import Chain
from ._contexts import AMBIENT, Context, RootContext
from ._functions import Function, as_body, check_action
from ._identities import Handle, OpenZone, ZoneEntry, read_entry, read_handle
from ._log import Log
from ._peer import Peer
from ._refs import Ref


class Body:
    """A function that Ebb runs in a context of its making: a zone's, or the root."""

    def __init__(self, function: Function, what: str) -> None:
        check_action(function, what)
        self._function = function
        self.result: Any = None

    def run(self, call: Call) -> None:
        call.code = self._function
        entry = [read_entry(call.params["entry"])] if call.params.get("entry") else []
        self.result = as_body(self._function)(call, *entry)


class ResourceContext:
    def __init__(self, peer: Peer, created: Json) -> None:
        self._peer = peer
        self._resource: int = created["resource"]
        self.self: Handle = read_handle(created["self"])
        self.name: str = self.self.ref.name
        self.directory: str = created["directory"]
        self.log = Log(peer, self._resource)

    @property
    def context(self) -> Context:
        """That of the running call. A thread that you start has none, so hand it this one."""
        return AMBIENT.get()

    def root_context(self) -> RootContext:
        return RootContext()

    def effect(self, reason: str, body: Function) -> Chain:
        return Chain(self._peer, self._resource).effect(reason, body)

    def acquire_hold(self) -> Callable[[], None]:
        """Keeps the application up. It returns the inverse, for the caller to put in a chain."""
        hold, released = self._peer.new_number(), threading.Lock()

        def release() -> None:
            if released.acquire(blocking=False):
                self._notify("hold.release", hold=hold)

        self._notify("hold.acquire", hold=hold)
        return release

    def run_detached(self, function: Function) -> None:
        """Runs `function(context)` later, outside every zone and boundary."""
        self._notify("detach", body=self._peer.keep(Body(function, "detached work")))

    def with_zone(self, slot: str, function: Function, context: Context | None = None) -> Any:
        """Runs `function(context, entry)` on this thread, in the zone that `slot` provides."""
        body = Body(function, "the body of a zone")
        number = self._peer.keep(body)
        try:
            self._peer.request("zone.open", {"resource": self._resource, "slot": slot, "body": number}, context, number)
        finally:
            self._peer.kept.pop(number, None)
        return body.result

    def require_zone(self, field: str = "", context: Context | None = None) -> ZoneEntry:
        return read_entry(self._request("zone.require", context, field=field))

    def find_zone(self, field: str = "", context: Context | None = None) -> ZoneEntry | None:
        entry = self._request("zone.find", context, field=field)
        return None if entry is None else read_entry(entry)

    def zones_for(self, target: Ref | Handle, context: Context | None = None) -> list[ZoneEntry]:
        if not isinstance(target, (Ref, Handle)):
            raise TypeError(f"zones_for takes a Ref or a Handle, not {type(target).__name__}")
        params = target._params if isinstance(target, Ref) else {"handle": target.id}
        return [read_entry(entry) for entry in self._request("zone.for", context, **params)]

    def zone_attributes(self, context: Context | None = None) -> list[OpenZone]:
        zones = self._request("zone.attributes", context)
        return [OpenZone(read_entry(zone["entry"]), zone["attributes"]) for zone in zones]

    def set_status(self, status: Any) -> None:
        self._request("status.set", None, status=self._peer.values.encode(status))

    def emit(self, event: str, payload: Any = None) -> None:
        if not isinstance(event, str):
            raise TypeError(f"the name of an event must be text, not {type(event).__name__}")
        self._notify("emit", event=event, payload=self._peer.values.encode(payload))

    def _notify(self, method: str, **params: Json) -> None:
        self._peer.notify(method, {"resource": self._resource, **params})

    def _request(self, method: str, context: Context | None, **params: Json) -> Json:
        return self._peer.request(method, {"resource": self._resource, **params}, context)

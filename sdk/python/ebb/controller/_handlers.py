"""What the host does for each of Ebb's calls."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from .._tags import Json
from ._calls import Call
from ._functions import settled
from ._loading import find_export, load
from ._peer import Peer
from ._resources import Resource

_PROTOCOL = 1


class Handlers:
    def __init__(self, peer: Peer, exports: Mapping[str, Any] | None) -> None:
        """Without `exports`, they are those of the file that `initialize` names."""
        self._peer = peer
        self._exports = exports
        self._resources: dict[int, Resource] = {}
        self.by_method: dict[str, Callable[[Call], Json]] = {
            "initialize": self._initialize,
            "controller.create": self._create,
            "controller.init": lambda call: self._resource(call).init(call),
            "controller.run": lambda call: self._resource(call).run(call),
            "controller.invoke": lambda call: self._resource(call).invoke(call),
            "controller.provide": lambda call: self._resource(call).provide(call),
            "controller.snapshot": lambda call: self._resource(call).snapshot(call),
            "controller.stream": lambda call: self._resource(call).stream(call),
            "controller.listTools": lambda call: self._resource(call).list_tools(call),
            "controller.callTool": lambda call: self._resource(call).call_tool(call),
            "chain.next": lambda call: _find(peer.kept, "chain", call).next(call),
            "chain.stop": lambda call: _find(peer.kept, "chain", call).close(),
            "inverse.run": self._run_inverse,
            "body.run": lambda call: self._take("body", call).run(call),
            "stream.next": self._next_item,
        }

    def release(self, params: Json) -> None:
        """Runs the user's finalizers."""
        self._resources.pop(params.get("resource"), None)
        self._peer.kept.pop(params.get("body"), None)
        if closable := self._peer.kept.pop(params.get("chain") or params.get("stream"), None):
            closable.close()

    def _initialize(self, call: Call) -> Json:
        if call.params.get("protocol") != _PROTOCOL:
            raise ValueError(f"this host speaks version {_PROTOCOL} of the protocol, not {call.params.get('protocol')}")
        if self._exports is None:
            if not call.params.get("file"):
                raise ValueError("the Python host needs a `file` to load")
            self._exports = load(call.params["file"])
        return {"protocol": _PROTOCOL}

    def _create(self, call: Call) -> Json:
        controller = find_export(self._exports or {}, call.params.get("export") or "Controller")
        resource = Resource(self._peer, controller, call)
        described = resource.describe()
        self._resources[call.params["resource"]] = resource
        return described

    def _run_inverse(self, call: Call) -> None:
        inverse = call.code = self._take("inverse", call)
        settled(inverse())

    def _next_item(self, call: Call) -> Json:
        source = _find(self._peer.kept, "stream", call)
        call.code = source.iterator
        try:
            return {"item": call.encode_result(source.advance())}
        except BaseException as end:
            self.release(call.params)
            if isinstance(end, StopIteration):
                return {}
            raise

    def _resource(self, call: Call) -> Resource:
        resource: Resource = _find(self._resources, "resource", call)
        return resource

    def _take(self, what: str, call: Call) -> Any:
        found = _find(self._peer.kept, what, call)
        self._peer.kept.pop(call.params[what], None)
        return found


def _find(table: Mapping[int, Any], what: str, call: Call) -> Any:
    found = table.get(call.params.get(what))
    if found is None:
        raise LookupError(f"the host has no {what} {call.params.get(what)}")
    return found

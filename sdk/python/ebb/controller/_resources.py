"""One instance of a controller."""

from __future__ import annotations

import inspect
from collections.abc import Mapping
from typing import Any

from .._tags import Json
from ._calls import Call
from ._chains import hand_over
from ._functions import Function, as_method
from ._peer import Peer
from ._refs import Field, Ref
from ._resource_context import ResourceContext

_METHODS = ("init", "run", "invoke", "provide", "snapshot")
# By their names in the protocol. In a controller of another kind these names may be anything, so no property is read.
_METHODS_FOR_AGENTS = {"stream": "stream", "listTools": "list_tools", "callTool": "call_tool"}


class Resource:
    def __init__(self, peer: Peer, controller: Function, call: Call) -> None:
        number = call.params["resource"]
        config = peer.values.decode(call.params["config"], ref=lambda described: Ref(peer, number, described),
                                    field=lambda field: Field(peer, number, field))
        self._peer = peer
        self._ctx = ResourceContext(peer, call.params)
        call.code = getattr(controller, "teardown", controller)
        _refuse_teardown(controller)
        self._instance = as_method(controller)(config, self._ctx)
        _refuse_teardown(self._instance)
        self._methods = {name: as_method(method) for name in _METHODS
                         if callable(method := getattr(self._instance, name, None))}
        self._methods |= {name: as_method(getattr(self._instance, attribute))
                          for name, attribute in _METHODS_FOR_AGENTS.items() if _defines(self._instance, attribute)}

    def describe(self) -> Json:
        priority = getattr(self._instance, "teardown_priority", None)
        if priority is not None and not isinstance(priority, int):
            raise TypeError(f"`teardown_priority` must be an int, not {type(priority).__name__}")
        return {"methods": list(self._methods), "teardownPriority": priority}

    def init(self, call: Call) -> Json:
        return self._chain_of("init", call)

    def run(self, call: Call) -> Json:
        return self._chain_of("run", call)

    def invoke(self, call: Call) -> Json:
        return call.encode_result(self._call("invoke", call, self._peer.values.decode(call.params.get("inputs")), call))

    def provide(self, call: Call) -> Json:
        return call.encode_result(self._call("provide", call))

    def snapshot(self, call: Call) -> Json:
        snapshot = self._call("snapshot", call)
        if not isinstance(snapshot, Mapping):
            raise TypeError(f"`snapshot` must return a dict, not {type(snapshot).__name__}")
        return call.encode_result(snapshot)

    def stream(self, call: Call) -> Json:
        return call.encode_result(self._call("stream", call, self._peer.values.decode(call.params["inputs"]), call))

    def list_tools(self, call: Call) -> Json:
        return call.encode_result(self._call("listTools", call))

    def call_tool(self, call: Call) -> Json:
        asked = self._peer.values.decode(call.params["inputs"])
        return call.encode_result(self._call("callTool", call, asked["name"], asked["arguments"], call))

    def _chain_of(self, method: str, call: Call) -> Json:
        return hand_over(method, call, lambda: self._call(method, call, self._ctx))

    def _call(self, method: str, call: Call, *arguments: Any) -> Any:
        call.code = getattr(self._instance, _METHODS_FOR_AGENTS.get(method, method))
        return self._methods[method](*arguments)


def _defines(instance: object, method: str) -> bool:
    found = inspect.getattr_static(instance, method, None)
    return callable(found) or isinstance(found, classmethod)


def _refuse_teardown(controller: object) -> None:
    if callable(getattr(controller, "teardown", None)):
        raise TypeError("a controller has no `teardown`: return inverses from `init` or `run`, with ctx.effect()")

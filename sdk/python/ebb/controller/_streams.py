"""A stream that Ebb holds."""

from __future__ import annotations

import contextvars
import weakref
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ._peer import Peer

# Where the stream that is making an item notes those that it reads.
STREAMS_READ: contextvars.ContextVar[weakref.WeakSet[Stream]] = contextvars.ContextVar("ebb.controller.streams_read")


class Stream:
    """An iterator that asks for each item. Closing it ends its source; once collected, it is left to others."""

    def __init__(self, peer: Peer, number: int) -> None:
        self._peer = peer
        self._number = number
        self._release = weakref.finalize(self, peer.notify, "release", {"stream": number})
        self._release.atexit = False

    def __iter__(self) -> Stream:
        return self

    def __next__(self) -> Any:
        if not self._release.alive:
            raise StopIteration
        if (read := STREAMS_READ.get(None)) is not None:
            read.add(self)
        answer = self._peer.request("stream.next", {"stream": self._number})
        if "item" not in answer:
            self._release.detach()
            raise StopIteration
        return self._peer.values.decode(answer["item"])

    def close(self) -> None:
        if self._release.alive:
            self._peer.request("stream.close", {"stream": self._number})
            self._release.detach()

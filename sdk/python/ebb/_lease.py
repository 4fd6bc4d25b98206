"""The two tests that come just before a send. If either fails, they raise, and nothing may be sent."""

from __future__ import annotations

import time

from ._errors import EffectError
from ._exchanges import Callback, Request
from ._failures import result_of


def check_lease(callback: Callback) -> None:
    while renewal := _renew_if_due(callback):
        renewal.next_callback()
        callback.params["lease"] = result_of(renewal)


async def check_lease_async(callback: Callback) -> None:
    while renewal := _renew_if_due(callback):
        await renewal.next_callback_async()
        callback.params["lease"] = result_of(renewal)


def _renew_if_due(callback: Callback) -> Request | None:
    if "lease" not in callback.params:
        return None
    if not callback.connection.is_alive():
        raise EffectError("EFFECT_STORE_UNAVAILABLE", "it was not sent, since `ebb sdk` has ended")
    monotonic, wall = callback.params["lease"]
    if time.monotonic() * 1000 < monotonic and time.time() * 1000 < wall:
        return None
    renewal = Request("lease.check", {"call": callback.id})
    callback.connection.send(renewal)
    return renewal

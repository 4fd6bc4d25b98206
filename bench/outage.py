#!/usr/bin/env python3
"""What the worker's retries cost a partner in trouble and the ledger, and how soon they are over."""
import argparse
import asyncio
import bisect
import resource
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, closing, suppress
from pathlib import Path

from measure import EBB, HERE, Server, fetch, scratch, serving

HANG = 0
Status = Callable[[str, int], int]


class Partner:
    """Answers the nth call for an order with `status(order, n)`, counting from 1."""

    def __init__(self, status: Status) -> None:
        self.status = status
        self.calls: dict[str, list[float]] = {}
        self.refunded = 0

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(asyncio.IncompleteReadError, ConnectionError, asyncio.CancelledError):
            while True:
                order = (await reader.readuntil(b"\r\n\r\n")).split()[1].decode()[1:]
                times = self.calls.setdefault(order, [])
                times.append(time.monotonic())
                if (status := self.status(order, len(times))) != HANG:
                    self.refunded += status == 200
                    writer.write(b"HTTP/1.1 %d -\r\ncontent-length: 0\r\n\r\n" % status)

    def most_retries_in_a_second(self) -> int:
        retries = sorted(at for times in self.calls.values() for at in times[1:])
        return max(bisect.bisect_left(retries, at + 1) - index for index, at in enumerate(retries))


@asynccontextmanager
async def shop(partner: Partner) -> AsyncIterator[tuple[Server, Path]]:
    async with await asyncio.start_server(partner.serve, "127.0.0.1", 0, backlog=4096) as listener:
        url = f"http://127.0.0.1:{listener.sockets[0].getsockname()[1]}"
        with scratch() as folder:
            with serving([EBB, "run", HERE / "outage.yaml"], folder, {"EBB_LEDGER": "l.db", "PARTNER": url}) as server:
                yield server, folder / "l.db"
                server.process.kill()


async def place(server: Server, orders: list[str]) -> None:
    await asyncio.to_thread(fetch, server.port, "POST", "/orders", orders)


async def seconds_until(condition: Callable[[], object]) -> float:
    began = time.monotonic()
    while not condition():
        if time.monotonic() > began + 120:
            raise SystemExit("gave up waiting for the worker")
        await asyncio.sleep(0.02)
    return time.monotonic() - began


async def outage(pending: int, seconds: int) -> None:
    partner = Partner(lambda order, call: 429)
    async with shop(partner) as (server, ledger):
        await place(server, [f"o{number}" for number in range(pending)])
        await asyncio.sleep(seconds)
        busiest, size = partner.most_retries_in_a_second(), ledger.stat().st_size
        partner.status = lambda order, call: 200
        recovery = await seconds_until(lambda: partner.refunded == pending)
    print(f"{pending:,} undos answered 429 for {seconds} s: at most {busiest} retries in a second, "
          f"{size / pending / 1024:.1f} KiB each in the ledger, and all done {recovery:.1f} s after the end")


async def behind_hung(crowd: int, first_status: int) -> None:
    def status(order: str, call: int) -> int:
        if order.startswith("healthy"):
            return 503 if call == 1 else 200
        return first_status if call == 1 else HANG

    partner = Partner(status)
    waits = []
    async with shop(partner) as (server, _):
        await place(server, [f"o{number}" for number in range(crowd)])
        for healthy in range(1, 11):
            await asyncio.sleep(2)
            await place(server, [f"healthy{healthy}"])
            waits.append(await seconds_until(lambda: partner.refunded == healthy))
    when = "from their first try" if first_status == HANG else "from their second try"
    print(f"Behind {crowd:,} undos that hang {when}, the slowest of ten others was retried in {max(waits):.1f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=180, help="how long the outage lasts")
    _, most_descriptors = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_descriptors, most_descriptors))
    asyncio.run(outage(20_000, parser.parse_args().seconds))
    for first_status in HANG, 503:
        asyncio.run(behind_hung(3_000, first_status))


if __name__ == "__main__":
    main()

"""Ten thousand boundaries at once: waiting on a partner, and left behind by a crash."""
import asyncio
import json
import resource
import subprocess
import time
from contextlib import closing, suppress
from pathlib import Path

from measure import EBB, HERE, Result, fetch, scratch, serving, wait_for

CROWD = 10_000
MANIFEST = HERE / "crowd.yaml"


async def with_slow_partner(folder: Path) -> Result | str:
    """Opens CROWD boundaries, whose partner answers none before it has heard from all. Text is a failure."""
    _, most_descriptors = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_descriptors, most_descriptors))
    arrivals, all_wait, release = 0, asyncio.Event(), asyncio.Event()

    async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        nonlocal arrivals
        # A call that breaks off is not counted, and asyncio would print a traceback for each.
        with closing(writer), suppress(asyncio.IncompleteReadError, ConnectionError, asyncio.CancelledError):
            await reader.readuntil(b"\r\n\r\n")
            arrivals += 1
            if arrivals == CROWD:
                all_wait.set()
            await release.wait()
            writer.write(b"HTTP/1.1 204 No Content\r\nconnection: close\r\n\r\n")

    async with await asyncio.start_server(answer, "127.0.0.1", 0, backlog=CROWD) as partner:
        environment = {"EBB_LEDGER": "ledger.db", "PARTNER_PORT": partner.sockets[0].getsockname()[1]}
        with serving([EBB, "run", MANIFEST], folder, environment) as server:
            began = time.perf_counter()
            crowd = asyncio.create_task(
                asyncio.to_thread(fetch, server.port, "POST", "/crowd", list(range(CROWD)))
            )
            everyone = asyncio.create_task(all_wait.wait())
            await asyncio.wait([everyone, crowd], timeout=180, return_when=asyncio.FIRST_COMPLETED)
            waited = arrivals
            release.set()
            _, kept = await crowd
            if waited != CROWD or kept != str(CROWD).encode():
                return f"{waited} of {CROWD} boundaries reached the partner; the answer was {kept[:200]!r}"
            return Result(CROWD / (time.perf_counter() - began), memory=server.memory())


def waiting() -> Result:
    with scratch() as folder:
        outcome = asyncio.run(with_slow_partner(folder))
    if isinstance(outcome, str):
        raise SystemExit(outcome)
    return outcome


def count_scopes(folder: Path, *filters: str) -> int:
    command = [EBB, "effects", "list", "--ledger", "ledger.db", "--json", *filters]
    return len(json.loads(subprocess.check_output(command, cwd=folder, stderr=subprocess.DEVNULL)))


def recovery() -> Result:
    """Boundaries of three actions each, rolled back by a new process. The time includes its start."""
    environment = {"EBB_LEDGER": "ledger.db", "PARTNER_PORT": 1}
    with scratch() as folder:
        with serving([EBB, "run", MANIFEST], folder, environment) as server:
            fetch(server.port, "POST", "/orphans", list(range(CROWD)))
            log = folder / f"{server.port}.log"
            wait_for(lambda: log.read_text().count("waiting") == CROWD, "the boundaries to open", 0.2)
            time.sleep(0.1)  # the last settlement is written within 10 ms
            server.process.kill()
        began = time.perf_counter()
        with serving([EBB, "run", MANIFEST], folder, environment) as server:
            wait_for(lambda: count_scopes(folder, "--attention", "--limit", "1") == 0, "the recovery", 0.1)
            result = Result(CROWD / (time.perf_counter() - began), memory=server.memory())
        if (undone := count_scopes(folder, "--status", "completed", "--limit", str(CROWD))) != CROWD:
            raise SystemExit(f"{undone} of {CROWD} boundaries were rolled back")
        return result

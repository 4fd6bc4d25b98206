#!/usr/bin/env python3
"""Measure what `ebb mcp` adds to a call of the official servers, and fail past 0.3 ms a read or 3 ms a write."""
import itertools
import json
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from measure import EBB, HERE, Command, scratch, with_process_environment

PACKAGES = HERE.parent / "tests" / "mcp" / "node_modules" / "@modelcontextprotocol"
MOST_FOR_A_READ, MOST_FOR_A_WRITE = 0.3, 3.0  # milliseconds
WARM_UP, CALLS = 500, 2000
PAGE = "A line of a page of notes.\n" * 150
ENTITIES = 100


class Client:
    def __init__(self, process: "subprocess.Popen[bytes]") -> None:
        assert process.stdin and process.stdout
        self.requests, self.answers, self.ids = process.stdin, process.stdout, itertools.count()

    def send(self, method: str, **members: object) -> float:
        """Returns when the message left."""
        self.requests.write(json.dumps({"jsonrpc": "2.0", "method": method, **members}).encode() + b"\n")
        began = time.perf_counter()
        self.requests.flush()
        return began

    def ask(self, method: str, **params: object) -> tuple[Any, float]:
        """The result, and the milliseconds that it took."""
        began = self.send(method, id=next(self.ids), params=params)
        line = self.answers.readline()
        took = 1000 * (time.perf_counter() - began)
        result = json.loads(line).get("result")
        if result is None or result.get("isError"):
            raise SystemExit(f"{method} {params.get('name')} failed: {line!r:.500}")
        return result, took

    def call(self, tool: str, arguments: object) -> tuple[Any, float]:
        return self.ask("tools/call", name=tool, arguments=arguments)


@contextmanager
def connected(prefix: Command, server: str) -> Iterator[Client]:
    """A server of its own, with a file of 4 kB or a graph of 100 entities."""
    with scratch() as folder:
        (folder / "files").mkdir()
        (folder / "files" / "page").write_text(PAGE + "number 0.")
        entities = ({"type": "entity", "name": f"e{number}", "entityType": "note", "observations": ["one"]}
                    for number in range(ENTITIES))
        (folder / "graph").write_text("\n".join(map(json.dumps, entities)))
        command = [*prefix, "node", PACKAGES / server / "dist" / "index.js", "files"]
        environment = with_process_environment({"MEMORY_FILE_PATH": folder / "graph"})
        with subprocess.Popen(command, cwd=folder, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                              stderr=subprocess.DEVNULL) as process:
            client = Client(process)
            client.ask("initialize", protocolVersion="2025-11-25", capabilities={},
                       clientInfo={"name": "bench", "version": "1"})
            client.send("notifications/initialized")
            yield client


@dataclass
class Work:
    server: str
    is_write: bool
    call: Callable[[int], tuple[str, object]]


def observe(number: int) -> tuple[str, object]:
    if number % 2:
        return "add_observations", {"observations": [{"entityName": "e7", "contents": ["two"]}]}
    return "delete_observations", {"deletions": [{"entityName": "e7", "observations": ["two"]}]}


def create(number: int) -> tuple[str, object]:
    if number % 2:
        return "create_entities", {"entities": [{"name": "new", "entityType": "note", "observations": []}]}
    return "delete_entities", {"entityNames": ["new"]}


FILES, MEMORY = "server-filesystem", "server-memory"
WORK = {
    "read_text_file": Work(FILES, False, lambda _: ("read_text_file", {"path": "page"})),
    "open_nodes": Work(MEMORY, False, lambda _: ("open_nodes", {"names": ["e7"]})),
    "write_file": Work(FILES, True, lambda n: ("write_file", {"path": "page", "content": f"{PAGE}{n}"})),
    "edit_file": Work(FILES, True, lambda n: (
        "edit_file", {"path": "page", "edits": [{"oldText": f"number {n - 1}.", "newText": f"number {n}."}]})),
    "add_observations, delete_observations": Work(MEMORY, True, observe),
    "create_entities, delete_entities": Work(MEMORY, True, create),
}


def measure(work: Work) -> tuple[list[float], list[float]]:
    """The times of each call, direct and through the proxy, which take turns."""
    proxy: list[str | Path] = [EBB, "mcp", "--ledger", "ledger.db", "--require-undo", "--"]
    with connected([], work.server) as direct, connected(proxy, work.server) as proxied:
        times = [(direct.call(*work.call(number))[1], proxied.call(*work.call(number))[1])
                 for number in range(1, WARM_UP + CALLS + 1)][WARM_UP:]
        undone = proxied.call("ebb_undo", {})[0]["structuredContent"]["changes"]
        if len(undone) != (WARM_UP + CALLS if work.is_write else 0):
            raise SystemExit(f"{len(undone)} changes were undone")
    return [pair[0] for pair in times], [pair[1] for pair in times]


def main() -> None:
    print("| Call | Direct, ms | Through `ebb mcp` | Added | Added at p99 | Target |\n|---|---|---|---|---|---|")
    missed = []
    for name, work in WORK.items():
        direct, proxied = (statistics.quantiles(times, n=100) for times in measure(work))
        added, most = proxied[49] - direct[49], MOST_FOR_A_WRITE if work.is_write else MOST_FOR_A_READ
        print(f"| {name} | {direct[49]:.2f} | {proxied[49]:.2f} | {added:.2f} | {proxied[98] - direct[98]:.2f} "
              f"| {most} |", flush=True)
        if added >= most:
            missed.append(name)
    if missed:
        raise SystemExit(f"the proxy adds more than it may to {'; '.join(missed)}")


if __name__ == "__main__":
    main()

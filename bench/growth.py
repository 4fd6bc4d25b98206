#!/usr/bin/env python3
"""Measure each kind of work at a size and at ten times it, and fail if the cost of one unit grows."""
import argparse
import json
import resource
import subprocess
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import generate_manifest
import waiting
from crowds import MANIFEST as CROWD_MANIFEST
from measure import EBB, Request, Server, fetch, scratch, serving, wait_for

MOST_GROWTH = 1 / 0.7  # a rate that has fallen by 30%
LEDGER = {"EBB_LEDGER": "ledger.db"}

ROUTES_HEAD = """\
kind: Telo.Application
metadata: { name: Routes, version: 1.0.0 }
logging: { level: error }
imports: { Http: "ebb:http-server", Run: "ebb:run" }
ports: { http: { env: PORT } }
targets: [!ref server]
---
kind: Http.Server
metadata: { name: server }
host: 127.0.0.1
port: !cel "ports.http"
mounts: [{ path: /, mount: !ref routes }]
---
kind: Run.Value
metadata: { name: echo }
value: !cel "inputs.id"
---
kind: Http.Api
metadata: { name: routes }
routes:
"""

ROUTE = """\
  - request: {{ method: GET, path: "/things{route}/{{id}}" }}
    handler: !ref echo
    inputs: {{ id: !cel "request.params.id" }}
    returns: [{{ status: 200, content: {{ application/json: {{ body: [{route}, !cel "result"] }} }} }}]
"""


@dataclass
class Cost:
    units: int
    cpu_seconds: float
    wall_seconds: float
    memory: float  # peak MiB

    def microseconds_each(self) -> float:
        return 1e6 * self.cpu_seconds / self.units


def cost_to(server: Server, work: Callable[[], int]) -> Cost:
    """`work` returns how many units it had the server do."""
    cpu, began = server.cpu_seconds(), time.perf_counter()
    units = work()
    return Cost(units, server.cpu_seconds() - cpu, time.perf_counter() - began, server.memory())


def actions(count: int) -> Cost:
    def make_and_undo() -> int:
        if (answer := fetch(server.port, "POST", "/wide", list(range(count)))) != (500, b"REJECTED"):
            raise SystemExit(f"a boundary of {count} actions was not undone: {answer!r:.300}")
        return count

    with scratch() as folder, serving([EBB, "run", CROWD_MANIFEST], folder, LEDGER) as server:
        return cost_to(server, make_and_undo)


def scopes(sizes: tuple[int, int]) -> Iterator[Cost]:
    """One ledger is filled by real sagas. The last 50,000 before each size are measured."""
    batch, measured = 10_000, 50_000

    def keep(count: int) -> int:
        for _ in range(count // batch):
            if (answer := fetch(server.port, "POST", "/sagas", [0] * batch)) != (200, b"%d" % batch):
                raise SystemExit(f"of {batch} sagas, not all were kept: {answer!r:.300}")
        return count

    with scratch() as folder, serving([EBB, "run", CROWD_MANIFEST], folder, LEDGER) as server:
        for stored, size in pairwise((0, *sizes)):
            keep(size - stored - measured)
            yield cost_to(server, partial(keep, measured))


def resources(command: str, count: int) -> Cost:
    def children_cpu() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    with scratch() as folder:
        (folder / "big.yaml").write_text(generate_manifest.manifest(count))
        cpu, began = children_cpu(), time.perf_counter()
        timed = ["/usr/bin/time", "-f", "%M", EBB, command, "big.yaml"]
        done = subprocess.run(timed, cwd=folder, capture_output=True, text=True)
        if done.returncode != 0:
            raise SystemExit(f"ebb {command} failed with {count} resources: {done.stderr[:300]}")
        peak = int(done.stderr.split()[-1]) / 1024
        return Cost(count, children_cpu() - cpu, time.perf_counter() - began, peak)


def routes(count: int) -> Cost:
    last = Request("GET", f"/things{count - 1}/a", 200, f'^%[{count - 1},"a"%]$')
    with scratch() as folder:
        text = ROUTES_HEAD + "".join(ROUTE.format(route=route) for route in range(count))
        (folder / "routes.yaml").write_text(text)
        with serving([EBB, "run", "routes.yaml"], folder, {}) as server:
            return cost_to(server, lambda: server.drive(last, 32).answers)


def body(kilobytes: int) -> Cost:
    """One object, whose members take 40 bytes each. Either size sends 30 MB in all."""
    sent = {f"key{member:07}": [1000.5, "some text", 1] for member in range(kilobytes * 25)}
    requests = 30_000 // kilobytes

    def echo() -> int:
        for _ in range(requests):
            status, answer = fetch(server.port, "POST", "/echo", sent)
            if status != 200 or json.loads(answer) != sent:
                raise SystemExit(f"a body of {kilobytes} kB came back as {status} {answer[:200]!r}")
        return requests * kilobytes

    with scratch() as folder, serving([EBB, "run", CROWD_MANIFEST], folder, LEDGER) as server:
        return cost_to(server, echo)


def turns(before: int) -> Cost:
    """One durable run makes an action in each turn. The 500 turns after the first `before` each sleep too."""
    woken = 500

    def wake() -> int:
        fetch(server.port, "POST", "/deliver/turns")
        if (answer := fetch(server.port, "GET", "/end/turns")) != (200, b"completed"):
            raise SystemExit(f"a run of {before} turns did not end: {answer!r:.300}")
        return woken

    with scratch() as folder, serving([EBB, "run", waiting.MANIFEST], folder, waiting.STORES) as server:
        fetch(server.port, "POST", "/turns", {"before": before, "woken": woken})
        wait_for(lambda: fetch(server.port, "GET", "/status/turns")[1] == b"parked", "the first turns", 0.2)
        return cost_to(server, wake)


Series = Callable[[tuple[int, int]], Iterator[Cost]]


@dataclass
class Work:
    unit: str
    size: int
    measure: Series
    by_rate: bool = False  # and not by CPU time, which would miss waits for the disk


def one_by_one(measure: Callable[[int], Cost]) -> Series:
    return lambda sizes: map(measure, sizes)


WORK = {
    "actions": Work("action made and undone", 10_000, one_by_one(actions)),
    "scopes": Work("kept saga", 100_000, scopes, by_rate=True),
    "resources-check": Work("resource", 1_000, one_by_one(partial(resources, "check"))),
    "resources-run": Work("resource", 1_000, one_by_one(partial(resources, "run"))),
    "routes": Work("request to the last", 100, one_by_one(routes)),
    "body-kB": Work("kB echoed", 100, one_by_one(body)),
    "turns": Work("turn that wakes its run", 1_000, one_by_one(turns)),
}


def growth_of(name: str, work: Work) -> float:
    sizes, costs = (work.size, 10 * work.size), []
    for cost, size in zip(work.measure(sizes), sizes):
        rate = cost.units / cost.wall_seconds
        costs.append(1 / rate if work.by_rate else cost.microseconds_each())
        cells = f"{cost.microseconds_each():.1f} | {costs[-1] / costs[0]:.2f} | {rate:,.0f} | {cost.memory:.0f}"
        print(f"| {name} | {size:,} | {work.unit} | {cells} |", flush=True)
    return costs[1] / costs[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", nargs="*", help=f"some of {', '.join(WORK)} (default: all)")
    names = parser.parse_args().work or list(WORK)
    if unknown := set(names) - set(WORK):
        parser.error(f"no such work: {', '.join(unknown)}")
    print("| What grows | Size | Unit | CPU µs a unit | Growth | Units a second | Peak MiB |")
    print("|---" * 7 + "|")
    if steep := [name for name in names if growth_of(name, WORK[name]) > MOST_GROWTH]:
        raise SystemExit(f"these grow faster than their job: {', '.join(steep)}")


if __name__ == "__main__":
    main()

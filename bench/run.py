#!/usr/bin/env python3
"""Measure each workload beside its limit and its peers, alternating, and print the medians as a table."""
import argparse
import statistics
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import contenders as c
import crowds
from measure import Absent, Request, Result, WORKLOADS

Contenders = dict[str, Callable[[], Result]]

SDK = "Ebb's TypeScript SDK"
SDK_ON_POSTGRES = "Ebb's TypeScript SDK on PostgreSQL"
BUDGET = "limit: a call in 100 µs"


def against_telo(workload: Callable[[str], Result]) -> Contenders:
    return {name: partial(workload, name) for name in ("Ebb", "Telo")}


def sagas(request: Request, connections: int) -> Contenders:
    return {
        "Ebb": partial(c.saga, request, connections),
        "Ebb on PostgreSQL": partial(c.saga_on_postgres, request, connections),
        "Ebb's C++ library": partial(c.bare_ledger, request.path[1:], connections),
        SDK: partial(c.sdk_saga, request, connections),
        SDK_ON_POSTGRES: partial(c.sdk_saga_on_postgres, request, connections),
        "DBOS": partial(c.dbos, request, connections),
        "Restate": partial(c.restate, request, connections),
        "limit: fdatasync": c.disk_syncs,
    }


WORK: dict[str, Contenders] = {
    "saga-kept-64": sagas(c.KEPT, 64),
    "saga-undone-64": {**sagas(c.UNDONE, 64), "Ebb, recovering 10,000": crowds.recovery},
    "saga-kept-1": sagas(c.KEPT, 1),
    "api": {**against_telo(c.api), "limit: nginx": c.nginx},
    "loop": against_telo(c.loop),
    "hello": against_telo(c.hello),
    "script": {"Ebb": c.script, BUDGET: lambda: Result(1_000_000 / 100)},
    "transfer": against_telo(c.transfer),
    "durable": against_telo(c.durable),
    "waiting-10000": {"Ebb": crowds.waiting},
}


@dataclass
class Target:
    """The least that the rate of `ours` over the best of `theirs` should be."""

    work: str
    theirs: tuple[str, ...]
    ratio: float
    ours: str = "Ebb"


TARGETS = [
    Target("saga-kept-64", ("DBOS", "Restate"), 5, SDK),
    Target("saga-kept-64", ("DBOS",), 10, SDK_ON_POSTGRES),
    Target("saga-undone-64", ("DBOS", "Restate"), 5, SDK),
    Target("saga-undone-64", ("DBOS",), 10, SDK_ON_POSTGRES),
    Target("saga-kept-64", ("DBOS", "Restate"), 20),
    Target("saga-kept-64", ("limit: fdatasync",), 1),
    Target("saga-kept-64", ("DBOS",), 10, "Ebb on PostgreSQL"),
    Target("saga-undone-64", ("DBOS", "Restate"), 20),
    Target("saga-undone-64", ("DBOS",), 10, "Ebb on PostgreSQL"),
    Target("saga-undone-64", ("Ebb",), 0.5, "Ebb, recovering 10,000"),
    Target("saga-kept-1", ("limit: fdatasync",), 0.5 / 4),
    Target("api", ("limit: nginx",), 0.6),
    Target("loop", ("Telo",), 20),
    Target("hello", ("Telo",), 80),
    Target("script", (BUDGET,), 1),
    Target("transfer", ("Telo",), 5),
    Target("durable", ("Telo",), 10),
]

Rounds = dict[str, list[Result]]


def median_cell(values: list[float | None]) -> str:
    known = [value for value in values if value is not None]
    if not known:
        return ""
    median = statistics.median(known)
    return f"{median:,.0f}" if median >= 100 else f"{median:.3g}"


def compare(work: str, contenders: Contenders, rounds: int) -> Rounds:
    results: Rounds = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, measure in contenders.items():
            try:
                results[name].append(measure())
            except Absent:
                continue
    for name, runs in results.items():
        cells = [
            median_cell([getattr(run, field) for run in runs]) for field in ("rate", "p50", "p99", "memory")
        ]
        print(f"| {work} | {name} | {' | '.join(cells) if runs else 'absent | | |'} |", flush=True)
    return results


def judge(target: Target, results: Rounds) -> str:
    """The median of each round's ratio, then the least and the most."""
    if not all(results.get(name) for name in (target.ours, *target.theirs)):
        return "absent | |"
    rounds = zip(*(results[name] for name in (target.ours, *target.theirs)))
    ratios = [ours.rate / max(other.rate for other in theirs) for ours, *theirs in rounds]
    ratio = statistics.median(ratios)
    verdict = "met" if ratio >= target.ratio else "missed"
    return f"{ratio:.3g} | {min(ratios):.3g} to {max(ratios):.3g} | {target.ratio:.3g}: {verdict}"


def print_targets(results: dict[str, Rounds]) -> None:
    print("\n| Work | Who | Over | Ratio | Range | Target |\n" + "|---" * 6 + "|")
    for target in TARGETS:
        if target.work in results:
            verdict = judge(target, results[target.work])
            print(f"| {target.work} | {target.ours} | {' or '.join(target.theirs)} | {verdict} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", nargs="*", help=f"some of {', '.join(WORK)} (default: all)")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only-ebb", action="store_true", help="leave out the peers")
    arguments = parser.parse_args()
    if unknown := set(arguments.work) - set(WORK):
        parser.error(f"no such work: {', '.join(unknown)}")
    if not WORKLOADS.is_dir():
        raise SystemExit(f"the workloads are absent: {WORKLOADS}")
    print("| Work | Who | A second | p50 ms | p99 ms | Peak MiB |\n" + "|---" * 6 + "|")
    results = {}
    for work in arguments.work or WORK:
        wanted = {
            name: measure
            for name, measure in WORK[work].items()
            if name.startswith(("Ebb", "limit")) or not arguments.only_ebb
        }
        results[work] = compare(work, wanted, arguments.rounds)
    print_targets(results)
    if "saga-kept-1" in results:
        print(f"\nSyncs for a kept saga, one at a time: {c.syncs_per_saga():.2f}")


if __name__ == "__main__":
    main()

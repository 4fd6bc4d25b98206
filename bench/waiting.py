#!/usr/bin/env python3
"""Measure what 100,000 waiting durable runs cost a process, and fail past 50 MiB or 1% of a core."""
import argparse
import time

from measure import EBB, HERE, Server, fetch, scratch, serving, wait_for

MANIFEST = HERE / "runs.yaml"
STORES = {"EBB_LEDGER": "ledger.db", "JOURNAL": "journal"}
MOST_MEMORY, MOST_OF_A_CORE = 50, 0.01
BATCH = 1000
LONGEST_ROUND = 15 * 60  # seconds between two comparisons of the ledger with the journal
START_UP = 30


def book(server: Server, count: int) -> None:
    for first in range(0, count, BATCH):
        runs = [f"run-{number}" for number in range(first, min(first + BATCH, count))]
        if (answer := fetch(server.port, "POST", "/book", runs))[0] != 204:
            raise SystemExit(f"the runs were not started: {answer!r:.300}")
        wait_for(lambda: fetch(server.port, "GET", f"/status/{runs[-1]}")[1] == b"parked", "the runs to wait")


def cpu_seconds_within(seconds: int, server: Server) -> float:
    before = server.cpu_seconds()
    time.sleep(seconds)
    return server.cpu_seconds() - before


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100_000)
    parser.add_argument("--seconds", type=int, default=LONGEST_ROUND, help="for how long to watch them wait")
    arguments = parser.parse_args()
    with scratch() as folder:
        with serving([EBB, "run", MANIFEST], folder, STORES) as server:
            book(server, arguments.runs)
            share = cpu_seconds_within(arguments.seconds, server) / arguments.seconds
            memory = server.memory("VmRSS")
            print(f"The process that started them: {memory:.0f} MiB, {share:.2%} of a core", flush=True)
        with serving([EBB, "run", MANIFEST], folder, STORES) as server:
            time.sleep(START_UP)
            print(f"A new process, in its first {START_UP} s: {server.memory():.0f} MiB at most, "
                  f"{server.cpu_seconds():.1f} CPU seconds")
            fetch(server.port, "POST", "/deliver/run-0")
            if (answer := fetch(server.port, "GET", "/end/run-0")) != (200, b"completed"):
                raise SystemExit(f"a waiting run did not go on: {answer!r:.300}")
    if memory >= MOST_MEMORY or share >= MOST_OF_A_CORE:
        raise SystemExit("waiting runs cost more than they may")


if __name__ == "__main__":
    main()

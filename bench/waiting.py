#!/usr/bin/env python3
"""Measure what 100,000 waiting durable runs cost a process, and fail past 50 MiB or 1% of a core."""
import argparse
import time

from measure import EBB, HERE, Server, fetch, scratch, serving, wait_for

MANIFEST = HERE / "runs.yaml"
STORES = {"EBB_LEDGER": "ledger.db", "JOURNAL": "journal"}
MOST_MEMORY, MOST_OF_A_CORE = 50, 0.01
BATCH = 1000


def book(server: Server, count: int) -> None:
    for first in range(0, count, BATCH):
        runs = [f"run-{number}" for number in range(first, min(first + BATCH, count))]
        if (answer := fetch(server.port, "POST", "/book", runs))[0] != 204:
            raise SystemExit(f"the runs were not started: {answer!r:.300}")
        wait_for(lambda: fetch(server.port, "GET", f"/status/{runs[-1]}")[1] == b"parked", "the runs to wait")


def is_cheap(which: str, server: Server, seconds: int) -> bool:
    """Lets the work that follows a start pass first, and reports that separately."""
    before = server.cpu_seconds()
    time.sleep(30)
    settled = server.cpu_seconds()
    time.sleep(seconds)
    share, memory = (server.cpu_seconds() - settled) / seconds, server.memory("VmRSS")
    print(f"| {which} | {memory:.0f} | {share:.2%} | {settled - before:.2f} |", flush=True)
    return memory < MOST_MEMORY and share < MOST_OF_A_CORE


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100_000)
    parser.add_argument("--seconds", type=int, default=120, help="for how long to watch each process")
    arguments = parser.parse_args()
    print("| The process | Resident MiB | Of a core | CPU seconds in the 30 s before |\n" + "|---" * 4 + "|")
    with scratch() as folder:
        with serving([EBB, "run", MANIFEST], folder, STORES) as server:
            book(server, arguments.runs)
            verdicts = [is_cheap("that started them", server, arguments.seconds)]
        with serving([EBB, "run", MANIFEST], folder, STORES) as server:
            verdicts.append(is_cheap("after a restart", server, arguments.seconds))
            fetch(server.port, "POST", "/deliver/run-0")
            if (answer := fetch(server.port, "GET", "/end/run-0")) != (200, b"completed"):
                raise SystemExit(f"a waiting run did not go on: {answer!r:.300}")
    if not all(verdicts):
        raise SystemExit("waiting runs cost more than they may")


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Kept sagas a second on one PostgreSQL from 1, 2 and 4 processes, and what one saga costs the database."""
import statistics
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

from contenders import KEPT, database, psql
from measure import EBB, Server, WORKLOADS, scratch, serving

CONNECTIONS = 64
ROUNDS = 3
ROWS = "SELECT (SELECT count(*) FROM ebb_trees), (SELECT count(*) FROM ebb_entries), count(*) FROM ebb_resources"


def measure(processes: int) -> list[float]:
    """Sagas a second; then rows, bytes of WAL and bytes of tables with their indexes, for one saga."""
    with database() as url, scratch() as folder, ExitStack() as running, ThreadPoolExecutor(processes) as clients:
        command = [EBB, "run", str(WORKLOADS / "saga.yaml")]
        servers: list[Server] = [
            running.enter_context(serving(command, folder, {"EBB_LEDGER": url})) for _ in range(processes)
        ]
        start, size = psql(url, "SELECT pg_current_wal_lsn(), pg_database_size(current_database())").split("|")
        loads = [clients.submit(server.load, KEPT, CONNECTIONS // processes) for server in servers]
        rate = sum(load.result().rate for load in loads)
        rows = [int(count) for count in psql(url, ROWS).split("|")]
        growth = f"SELECT pg_current_wal_lsn() - '{start}', pg_database_size(current_database()) - {size}"
        totals = [sum(rows), *map(int, psql(url, growth).split("|"))]
    return [rate, *(total / rows[0] for total in totals)]


def main() -> None:
    counts = (1, 2, 4)
    rounds = [[measure(processes) for processes in counts] for _ in range(ROUNDS)]
    print("| Processes | Sagas a second | Rows a saga | WAL bytes a saga | Stored bytes a saga |\n" + "|---" * 5 + "|")
    for processes, runs in zip(counts, zip(*rounds)):
        medians = [f"{statistics.median(column):,.0f}" for column in zip(*runs)]
        print(f"| {processes} | {' | '.join(medians)} |")


if __name__ == "__main__":
    main()

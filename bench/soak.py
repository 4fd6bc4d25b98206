#!/usr/bin/env python3
"""Send the checkout example a steady flow of orders, and fail unless what it holds stays flat."""
import argparse
import http.client
import json
import os
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from measure import EBB, HERE, Server, fetch, scratch, serving

CHECKOUT = HERE.parent / "examples" / "checkout"
CUSTOMERS = 25  # no multiple of the next, so that each has orders of both kinds
REFUSED_ONE_IN = 4
PERIODS = 10
SAMPLES_A_PERIOD = 12
MOST_GROWTH = 1.15
# Connections to the partner come and go with the number of orders under way.
SLACK = {"Descriptors": CUSTOMERS}

Sample = dict[str, float]


def is_refused(order: int) -> bool:
    return order % REFUSED_ONE_IN == 0


def place_orders(port: int, orders: range, began: float, rate: int) -> None:
    """Order n is due n / rate seconds after the beginning."""
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=60)) as link:
        for order in orders:
            time.sleep(max(0, began + order / rate - time.monotonic()))
            place, expected = ("Atlantis", 409) if is_refused(order) else ("Lisbon", 201)
            body = json.dumps({"order": str(order), "to": place}).encode()
            link.request("POST", "/orders", body, {"content-type": "application/json"})
            answer = link.getresponse()
            text = answer.read()
            if answer.status != expected:
                raise SystemExit(f"order {order} got {answer.status}, and not {expected}: {text!r}")


def sample(shop: Server, folder: Path) -> Sample:
    return {
        "Resident MiB": shop.memory("VmRSS"),
        "Descriptors": len(os.listdir(f"/proc/{shop.process.pid}/fd")),
        "Ledger WAL MiB": (folder / "ledger.db-wal").stat().st_size / 2**20,
        "Stock WAL MiB": (folder / "stock.db-wal").stat().st_size / 2**20,
    }


def watch(shop: Server, folder: Path, seconds: int) -> list[Sample]:
    """Prints and returns the medians of each period."""
    names = list(sample(shop, folder))
    print(f"| Second | {' | '.join(names)} |\n" + "|---" * (len(names) + 1) + "|")
    periods = []
    for period in range(1, PERIODS + 1):
        samples = []
        for _ in range(SAMPLES_A_PERIOD):
            time.sleep(seconds / PERIODS / SAMPLES_A_PERIOD)
            samples.append(sample(shop, folder))
        periods.append({name: statistics.median(one[name] for one in samples) for name in names})
        cells = " | ".join(f"{value:.1f}" for value in periods[-1].values())
        print(f"| {period * seconds // PERIODS} | {cells} |", flush=True)
    return periods


def check_books(shop: Server, partner: Server, orders: int) -> None:
    kept = sorted(str(order) for order in range(orders) if not is_refused(order))
    for server, book in ((shop, "/holds"), (partner, "/payments"), (partner, "/parcels")):
        if json.loads(fetch(server.port, "GET", book)[1]) != kept:
            raise SystemExit(f"{book} does not list exactly the orders that were kept")


def check_flat(periods: list[Sample]) -> None:
    """The first half is for caches and pools to fill."""
    for name, last in periods[-1].items():
        earlier = max(period[name] for period in periods[: PERIODS // 2])
        if last > MOST_GROWTH * earlier + SLACK.get(name, 0):
            raise SystemExit(f"not flat: {name} went from {earlier:.1f} to {last:.1f}")


def soak(shop: Server, partner: Server, folder: Path, seconds: int, rate: int) -> None:
    orders, began = seconds * rate, time.monotonic()
    with ThreadPoolExecutor(CUSTOMERS) as threads:
        customers = [
            threads.submit(place_orders, shop.port, range(first, orders, CUSTOMERS), began, rate)
            for first in range(CUSTOMERS)
        ]
        periods = watch(shop, folder, seconds)
    for customer in customers:
        customer.result()
    print(f"\n{orders:,} orders in {time.monotonic() - began:.0f} s, one in {REFUSED_ONE_IN} refused")
    check_books(shop, partner, orders)
    check_flat(periods)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=600)
    parser.add_argument("--rate", type=int, default=200, help="orders a second")
    arguments = parser.parse_args()
    with scratch() as folder, serving([EBB, "run", CHECKOUT / "partner.yaml"], folder, {}) as partner:
        environment = {"EBB_LEDGER": "ledger.db", "PARTNER_URL": f"http://127.0.0.1:{partner.port}"}
        with serving([EBB, "run", CHECKOUT / "telo.yaml"], folder, environment) as shop:
            soak(shop, partner, folder, arguments.seconds, arguments.rate)


if __name__ == "__main__":
    main()

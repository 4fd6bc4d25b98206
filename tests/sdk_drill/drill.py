#!/usr/bin/env python3
"""Kill and freeze two processes of an SDK's checkout example while orders come in, and then judge each order.

It passes if no order is wrong and the ledger lists nothing for attention. For PostgreSQL, run it through
tests/support/with_postgres.sh. The seed fixes the faults and the orders, but not where a fault finds an order.
`taken over` counts the orders of a frozen process that the other began to undo meanwhile, and `late` the parcels
that reached the carrier after it had told Ebb that there was none.
"""
import argparse
import json
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "support"))

from callers import Callers  # noqa: E402
from ebb_postgres import fresh_database  # noqa: E402
from ebb_support import EBB, PATIENCE, ROOT, skip_without_node, wait_for  # noqa: E402
from judge import judge  # noqa: E402
from partner import Partner  # noqa: E402
from shop import Shop  # noqa: E402

COMMANDS = {"typescript": ["node", ROOT / "examples/checkout-typescript/app.mjs"],
            "python": ["/usr/bin/python3", ROOT / "examples/checkout-python/app.py"]}
VICTIMS = (("parent",), ("child",), ("child", "parent"))
LEASE = "500ms"
FREEZE_SECONDS = (1, 6)  # the longest outlasts a frozen parent's lease and then the carrier's `verify.after`
MISHAP_RATE = 0.01


class Drill:
    def __init__(self, command, ledger, folder, seed):
        self.seed, self.random = seed, random.Random(seed)
        self.partner = Partner(seed=seed, mishap_rate=MISHAP_RATE)
        self.env = {**os.environ, "EBB_BINARY": os.path.abspath(EBB), "EBB_LEDGER": ledger, "EBB_LEASE": LEASE,
                    "PARTNER": self.partner.url, "PYTHONPATH": str(ROOT / "sdk/python")}
        self.shops = [Shop(command, self.env, folder / f"shop-{number}.log") for number in (1, 2)]
        self.taken_over = 0

    def run(self, kills, freezes):
        threading.Thread(target=self.partner.serve_forever, daemon=True).start()
        for shop in self.shops:
            shop.start()
        self.callers = Callers(self.shops, self.seed)
        faults = [(fault, VICTIMS[number % len(VICTIMS)])
                  for fault, count in ((self.kill, kills), (self.freeze, freezes)) for number in range(count)]
        self.random.shuffle(faults)
        for fault, victims in faults:
            shop = self.random.choice(self.shops)
            time.sleep(self.random.uniform(0.1, 0.7))
            wait_for(lambda: self.callers.waiting_at(shop), "an order to interrupt")
            fault(shop, victims)
        self.wind_down()

    def kill(self, shop, victims):
        shop.kill_and_restart(victims)

    def freeze(self, shop, victims):
        shop.send(signal.SIGSTOP, victims)
        time.sleep(0.2)  # for what it had sent to arrive
        undos = {order: self.partner.books.undos_of(order) for order in self.callers.waiting_at(shop)}
        time.sleep(self.random.uniform(*FREEZE_SECONDS))
        self.taken_over += sum(self.partner.books.undos_of(order) > before for order, before in undos.items())
        shop.send(signal.SIGCONT, victims)
        # It may now send late. Killing it before it has recorded that is the one window of docs/effects.md.
        wait_for(lambda: not undos.keys() & self.callers.waiting_at(shop), "the thawed shop's answers")

    def wind_down(self):
        """One shop stops under load, and the other's worker gets time to settle what is left."""
        self.shops[0].stop()
        self.partner.mishap_rate = 0
        self.callers.stop()
        deadline = time.monotonic() + PATIENCE
        while self.unsettled() and time.monotonic() < deadline:
            time.sleep(0.2)
        self.shops[1].stop()

    def unsettled(self):
        """The ids of the scopes that want attention or have not ended."""
        listings = (subprocess.check_output([EBB, "effects", "list", "--json", "--limit=10000", which], env=self.env)
                    for which in ("--status=open", "--status=rolling_back", "--attention"))
        return {scope["id"] for listing in listings for scope in json.loads(listing)}

    def close(self):
        for shop in self.shops:
            shop.kill()

    def report(self, heading):
        """Prints the figures and each wrong order, and returns whether the drill passed."""
        entries, answers = self.partner.books.by_order, self.callers.answers
        verdicts = judge(entries, answers)
        wrong = {order: verdict for order, verdict in verdicts.items() if verdict not in ("whole", "undone")}
        for order, verdict in sorted(wrong.items()):
            print(f"order {order}: {verdict}; answers {answers.get(order)}; {entries.get(order)}")
        listed = self.unsettled()
        for scope in sorted(listed):
            subprocess.run([EBB, "effects", "show", scope], env=self.env)
        counts = Counter(verdicts.values())
        print(f"{heading}, taken over {self.taken_over}, late {len(self.partner.books.late_entries())}, "
              f"whole {counts['whole']}, undone {counts['undone']}, listed {len(listed)}, wrong {len(wrong)}")
        return counts["whole"] and counts["undone"] and not listed and not wrong


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("language", choices=COMMANDS)
    parser.add_argument("store", choices=("sqlite", "postgres"))
    parser.add_argument("--kills", type=int, default=100, help="of the parent, the child and both, in turn")
    parser.add_argument("--freezes", type=int, default=30, help="likewise")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    if options.language == "typescript":
        skip_without_node()

    folder = Path(tempfile.mkdtemp(prefix="ebb-drill-"))
    with ExitStack() as stack:
        ledger = stack.enter_context(fresh_database()) if options.store == "postgres" else str(folder / "ledger.db")
        drill = Drill(COMMANDS[options.language], ledger, folder, options.seed)
        stack.callback(drill.close)
        drill.run(options.kills, options.freezes)
        if not drill.report(f"{options.language} on {options.store}: kills {options.kills}, freezes {options.freezes}"):
            sys.exit(f"The drill failed. The shops' logs are in {folder}")
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()

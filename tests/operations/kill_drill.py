"""Sells tickets through processes that are killed again and again, and compares the outcome with the partner's."""
import http.client
import itertools
import json
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ebb_support import PATIENCE
from lossy_partner import THINGS, LossyPartner

BOX_OFFICE = Path(__file__).parent / "__fixtures__" / "box_office.yaml"
PROCESSES, CALLERS, KILLS = 2, 6, 8
NO_ANSWER = "no answer"


def promised_by(answer):
    """Return what the order must hold when the answer is given, and in the end. None allows anything."""
    if answer == "SOLD":
        return THINGS, THINGS
    if answer in (NO_ANSWER, "EFFECT_OUTCOME_AMBIGUOUS"):
        return None, None
    return (None, set()) if answer == "EFFECT_ROLLBACK_PARTIAL" else (set(), set())


class KillDrill:
    """`test` is an EbbTest. The seed decides what the partner loses, and who is killed after how many requests."""

    def __init__(self, test, ledger, seed):
        self.test = test
        self.dice = random.Random(seed)
        self.partner = LossyPartner(seed)
        threading.Thread(target=self.partner.serve_forever, args=(0.02,), daemon=True).start()
        test.addCleanup(self.partner.server_close)
        test.addCleanup(self.partner.shutdown)
        self.env = {"PARTNER_URL": f"http://127.0.0.1:{self.partner.server_port}", "EBB_LEDGER": ledger,
                    "EBB_LEASE": "3s", "PORT": ""}
        self.processes = [test.serve(BOX_OFFICE, env=self.env) for _ in range(PROCESSES)]
        self.numbers = itertools.count()
        self.answers = {}  # by order: the answer, and what the order held when it came
        self.ticket_of_scope = {}  # an order and its receipt; only a person settles it, so it is read once
        self.reconciled = set()

    def sell_and_kill(self):
        enough = threading.Event()
        with ThreadPoolExecutor(CALLERS) as pool:
            callers = [pool.submit(self._place_orders, enough) for _ in range(CALLERS)]
            try:
                for _ in range(KILLS):
                    self._kill_one()
            finally:
                enough.set()
        for caller in callers:
            caller.result()

    def _kill_one(self):
        self.test.assertTrue(self.partner.wait_for_requests(self.dice.randint(20, 60), PATIENCE), "orders stalled")
        place = self.dice.randrange(PROCESSES)
        victim = self.processes[place]
        self.test.assertIsNone(victim.process.poll(), victim.log)
        victim.kill()
        self.processes[place] = self.test.serve(BOX_OFFICE, env=self.env)

    def _place_orders(self, enough):
        while not enough.wait(0.02):
            number = next(self.numbers)
            order = f"order-{number}"
            try:
                answer = self.processes[number % PROCESSES].request("POST", "/orders", {"order": order}).json["code"]
            except ConnectionRefusedError:
                continue
            except (ConnectionError, http.client.HTTPException):
                answer = NO_ANSWER
            self.answers[order] = answer, self.partner.held_by(order)

    def _effects(self, *arguments):
        done = self.test.ebb("effects", *arguments, "--json", env=self.env)
        self.test.assertEqual(done.returncode, 0, done.stderr)
        return json.loads(done.stdout)

    def listed_scopes(self):
        return self._effects("list", "--attention", "--limit", len(self.answers))

    def tickets_in_doubt(self):
        """Return, by order, the receipts of the tickets that the ledger lists for a person."""
        scopes = [scope["id"] for scope in self.listed_scopes() if "owner_lost" not in scope["attention"]]
        for scope in set(scopes) - self.ticket_of_scope.keys():
            for receipt in self._effects("show", scope)["receipts"]:
                if (receipt["effectId"], receipt["outcome"]) == ("ticket", "unknown"):
                    self.ticket_of_scope[scope] = receipt["resource"]["id"], receipt["id"]
        return dict(self.ticket_of_scope[scope] for scope in scopes if scope in self.ticket_of_scope)

    def reconcile(self, tickets):
        """Do what an operator does: look at the partner, and tell the ledger."""
        for order in tickets.keys() - self.reconciled:
            outcome = "succeeded" if self.partner.count(order, "ticket", "make") else "failed"
            self._effects("reconcile", tickets[order], "--outcome", outcome, "--reason", "the partner says so")
            self.reconciled.add(order)

    def faults(self, listed=()):
        """Return each breach of the promise. An order that is `listed` may be undone but for its ticket."""
        faults = []
        for order, (answer, held_then) in self.answers.items():
            held = self.partner.held_by(order)
            if order in listed and held == {"ticket"}:
                held = set()
            promised_then, promised_in_the_end = promised_by(answer)
            if held not in (THINGS, set()):
                faults.append(f"{order} is half done: it holds {sorted(held)}")
            if promised_then not in (None, held_then) or promised_in_the_end not in (None, held):
                faults.append(f"{order} was told {answer}, but held {sorted(held_then)} and holds {sorted(held)}")
            for thing in THINGS:
                made, undone = (self.partner.count(order, thing, verb) for verb in ("make", "undo"))
                if not undone <= made <= 1:
                    faults.append(f"the {thing} of {order} was made {made} times and undone {undone} times")
        return faults

    @staticmethod
    def faults_after_waiting(find_faults, seconds=PATIENCE):
        """Give the workers time. Return nothing as soon as `find_faults` does, and else its last result."""
        deadline = time.monotonic() + seconds
        while (faults := find_faults()) and time.monotonic() < deadline:
            time.sleep(0.25)
        return faults

import contextlib
import json
import sys
import threading
import unittest
from pathlib import Path

from ebb_support import PATIENCE, ROOT, EbbTest, skip_without_node, wait_for

EXAMPLE = ROOT / "examples" / "stripe"
KEY = "sk_test_not_for_the_ledger"
sys.path.insert(0, str(EXAMPLE))
from stand_in import StandIn  # noqa: E402


class SlowStandIn(StandIn):
    """It does what it is asked at once, but answers only while `may_answer` is set."""

    def __init__(self):
        super().__init__(0)
        self.may_answer = threading.Event()
        self.may_answer.set()
        self.sends = []

    def post(self, path, key, form):
        self.sends.append((path, key))
        answer = super().post(path, key, form)
        self.may_answer.wait(PATIENCE)
        return answer

    def handle_error(self, *_):
        pass  # its caller was killed


def children_of(pid):
    return [int(child) for task in Path(f"/proc/{pid}/task").iterdir()
            for child in (task / "children").read_text().split()]


def command_of(pid):
    """Empty once it has died."""
    with contextlib.suppress(OSError):
        return Path(f"/proc/{pid}/cmdline").read_text()
    return ""


class Stripe(EbbTest):
    def setUp(self):
        super().setUp()
        self.stripe = SlowStandIn()
        threading.Thread(target=self.stripe.serve_forever, args=[0.01], daemon=True).start()
        self.addCleanup(self.stripe.server_close)
        self.addCleanup(self.stripe.shutdown)
        self.env = {"STAND_IN_PORT": str(self.stripe.server_port), "STRIPE_KEY": KEY,
                    "EBB_LEDGER": str(self.folder / "ledger.db")}

    def start_shop(self, packing="1h"):
        return self.serve(EXAMPLE, env={**self.env, "PACKING_TIME": packing})

    def order(self, shop, card="pm_card_visa"):
        return shop.request("POST", "/orders", {"cents": 500, "card": card})

    def order_without_waiting(self, shop):
        def order():
            with contextlib.suppress(OSError):
                self.order(shop)

        threading.Thread(target=order, daemon=True).start()

    def kill(self, shop):
        children = children_of(shop.process.pid)
        self.assertTrue(any("node" in command_of(child) for child in children))
        shop.kill()
        wait_for(lambda: not any(map(command_of, children)), "the end of Ebb's children")

    def assert_a_restart_refunds_once(self):
        def statuses():
            return [scope["status"] for scope in json.loads(self.ebb("effects", "list", "--json", env=self.env).stdout)]

        self.assertEqual((self.stripe.charges, self.stripe.refunds), (["pi_1"], []))
        shop = self.start_shop()
        wait_for(lambda: statuses() == ["completed"], "the rollback")
        self.assertEqual(shop.stop(), 0, shop.log)
        self.assertEqual((self.stripe.charges, self.stripe.refunds), (["pi_1"], ["pi_1"]))
        for file in self.folder.iterdir():
            self.assertNotIn(KEY.encode(), file.read_bytes(), file.name)

    def test_an_order_that_ends_is_kept_and_a_declined_card_is_refused(self):
        shop = self.start_shop(packing="0s")
        kept = self.order(shop)
        self.assertEqual((kept.status, kept.json), (201, {"payment": "pi_1"}), shop.log)
        self.assertEqual(self.order(shop, card="pm_card_chargeDeclined").status, 402, shop.log)
        self.assertEqual((self.stripe.charges, self.stripe.refunds), (["pi_1"], []))

    def test_a_kill_after_the_charge(self):
        shop = self.start_shop()
        self.order_without_waiting(shop)
        wait_for(lambda: "charged pi_1" in shop.log, "the charge")
        self.kill(shop)
        self.assert_a_restart_refunds_once()

    def test_a_kill_in_the_middle_of_the_charge(self):
        self.stripe.may_answer.clear()
        shop = self.start_shop()
        self.order_without_waiting(shop)
        wait_for(lambda: self.stripe.charges, "the charge")
        self.kill(shop)
        self.stripe.may_answer.set()
        self.assert_a_restart_refunds_once()
        charge, repeat, refund = self.stripe.sends
        self.assertEqual(repeat, charge)
        self.assertNotEqual(refund[1], charge[1])


skip_without_node()
unittest.main()

"""Scenarios 44 to 49 of the ledger's semantics, on real workflows, and the kill drill."""
import http.client
import random
import time
import unittest
from concurrent.futures import ThreadPoolExecutor

from ebb_durable import DurableTest, act, post, wait
from ebb_support import wait_for

UNDO = "{ name: undo, invoke: { kind: Effect.Rollback }, inputs: { scope: !cel boundary.ref, reason: asked } }"
REFUSED = f"{{ name: again, try: [{act('late')}], catch: [{{ name: code, value: !cel error.code }}] }}"


class Scenarios(DurableTest):
    def test_44_a_finished_run_is_undone_on_request_and_not_before(self):
        self.deploy([act("a"), act("b")])
        started = self.call("start")
        effects = self.reaches("completed")["effects"]
        self.assertEqual((effects, self.partner.calls), (started["effects"], ["a", "b"]))
        self.assertEqual(self.roll_back(effects)["status"], "completed")
        self.assertEqual(self.partner.calls, ["a", "b", "undo-b", "undo-a"])

    def test_a_run_keeps_its_callers_trace_across_a_suspension_and_a_crash(self):
        trace = "4bf92f3577b34da6a3ce929d0e0e4736"
        self.deploy([act("before"), wait("go"), act("after")])
        self.app.request("POST", "/start", {"run": "r"}, {"traceparent": f"00-{trace}-00f067aa0ba902b7-01"})
        self.reaches("parked")
        self.crash_and_restart()
        self.call("deliver", token="go")
        self.reaches("completed")
        self.assertEqual([self.partner.traces[name].split("-")[1] for name in ("before", "after")], [trace] * 2)

    def test_45_a_failed_run_undoes_nothing_and_a_later_rollback_is_partial(self):
        self.deploy([act("a", "forGood"), act("b"), "{ name: fail, throw: { code: NO } }"])
        self.call("start")
        effects = self.reaches("failed")["effects"]
        self.assertEqual(self.partner.calls, ["a", "b"])
        self.assertEqual(self.roll_back(effects)["status"], "partial")

    def test_46_after_its_own_rollback_a_run_completes_but_effects_are_refused(self):
        self.deploy([act("a"), UNDO, REFUSED, post("plain")])
        self.call("start")
        self.assertEqual(self.reaches("completed")["result"]["steps"]["code"]["result"], "EFFECT_SCOPE_TERMINAL")
        self.assertEqual(self.partner.calls, ["a", "undo-a", "plain"])

    def test_47_a_resumed_run_has_the_same_ref_and_undoes_what_came_before(self):
        self.deploy([act("a"), wait("go"), "{ name: ref, value: !cel boundary.ref }", UNDO])
        started = self.call("start")
        self.reaches("parked")
        self.crash_and_restart()
        self.call("deliver", token="go")
        self.assertEqual(self.reaches("completed")["result"]["steps"]["ref"]["result"], started["effects"])
        self.assertEqual(self.partner.calls, ["a", "undo-a"])

    def test_48_a_run_rolled_back_while_parked_is_refused_its_next_effect(self):
        self.deploy([act("a"), wait("go"), REFUSED])
        self.call("start")
        self.assertEqual(self.roll_back(self.reaches("parked")["effects"])["status"], "completed")
        self.call("deliver", token="go")
        self.assertEqual(self.reaches("completed")["result"]["steps"]["code"]["result"], "EFFECT_SCOPE_TERMINAL")
        self.assertEqual(self.partner.calls, ["a", "undo-a"])

    def test_49_a_cancelled_run_undoes_nothing_and_its_ref_still_rolls_back(self):
        self.deploy([act("a"), wait("go")])
        self.call("start")
        self.reaches("parked")
        self.call("cancel")
        effects = self.reaches("cancelled")["effects"]
        self.assertEqual(self.partner.calls, ["a"])
        self.assertEqual(self.roll_back(effects)["status"], "completed")
        self.assertEqual(self.partner.calls, ["a", "undo-a"])


class KillDrill(DurableTest):
    ORDERS = 500
    PARTS = ("reserve", "charge", "ship")

    def submit(self, order):
        def accepted():
            try:
                return "runId" in self.call("start", order) or self.call("result", order)["status"] == "failed"
            except (OSError, http.client.HTTPException):
                return False
        time.sleep(0.05)
        wait_for(accepted)

    def test_no_change_is_made_twice_and_each_order_is_whole(self):
        # A request that a kill kept from leaving is found to have failed, and the step's retry sends it.
        steps = [act(part, what=part + "-${{ inputs.run }}")[:-1] + ", retry: { attempts: 20, initialDelay: 1 } }"
                 for part in self.PARTS]
        self.deploy(steps)
        orders, seeded, kills = [f"o{n}" for n in range(self.ORDERS)], random.Random(1), 0
        with ThreadPoolExecutor(8) as clients:
            submitted = [clients.submit(self.submit, order) for order in orders]
            while kills < 10 or not all(future.done() for future in submitted):
                calls = len(self.partner.calls) + seeded.randint(20, 120)
                wait_for(lambda: len(self.partner.calls) >= calls or all(f.done() for f in submitted))
                self.crash_and_restart()
                kills += 1
        for order in orders:
            self.reaches("completed", order)
        expected = {f"{part}-{order}": 1 for order in orders for part in self.PARTS}
        self.assertEqual(self.partner.counts, expected)
        print(f"{self.ORDERS} orders, {kills} kills, {len(self.partner.calls)} changes")


unittest.main()

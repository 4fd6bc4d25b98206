"""RateLimit.Guard and Budget, behind a server."""
import unittest
from concurrent.futures import ThreadPoolExecutor

from ebb_apps import AppTest
from ebb_changes import FAULT, UNKNOWN, ChangeTest
from ebb_support import wait_for

SERVER = """
    ports: {http: {env: PORT}}
    targets: [!ref server]
    ---
    kind: CacheMemory.Store
    metadata: {name: store}
    maxEntries: 3
    ---
    kind: Http.Server
    metadata: {name: server}
    host: 127.0.0.1
    port: !cel ports.http
    mounts:
      - mount:
          kind: Http.Api
          routes:
            - request: {method: POST, path: /guard}
              handler: {kind: RateLimit.Guard, store: !ref store, limit: LIMIT, window: WINDOW}
              inputs: {key: !cel request.body.key}
              returns: [{status: 200, content: {application/json: {body: !cel result}}}]
            - request: {method: POST, path: /other}
              handler: {kind: RateLimit.Guard, store: !ref store, limit: LIMIT, window: WINDOW}
              inputs: {key: !cel request.body.key}
              returns: [{status: 200, content: {application/json: {body: !cel result}}}]
            - request: {method: POST, path: /budget}
              handler: {kind: RateLimit.Budget, store: !ref store, limit: LIMIT, window: WINDOW}
              inputs: !cel request.body
              returns: [{status: 200, content: {application/json: {body: !cel result}}}]
    """


class RateLimitTest(AppTest):
    def limit(self, limit, window="1h"):
        manifest = self.write_app(SERVER.replace("LIMIT", str(limit)).replace("WINDOW", window))
        self.server = self.serve(manifest, "--loops", 4)

    def guard(self, key="ann", path="/guard"):
        return self.server.request("POST", path, {"key": key}).json

    def budget(self, op, amount, key="ann", **more):
        return self.server.request("POST", "/budget", {"op": op, "key": key, "amount": amount, **more}).json

    def at_once(self, call, times):
        with ThreadPoolExecutor(16) as pool:
            return list(pool.map(lambda _: call(), range(times)))


class Guard(RateLimitTest):
    def test_each_key_of_each_guard_has_its_own_count(self):
        self.limit(2)
        self.assertEqual([self.guard(), self.guard()],
                         [{"allowed": True, "remaining": left, "retryAfter": 0} for left in (1, 0)])
        refusal = self.guard()
        self.assertEqual((refusal["allowed"], refusal["remaining"]), (False, 0))
        self.assertIn(refusal["retryAfter"], range(3000, 3601))
        self.assertTrue(self.guard("bob")["allowed"])
        self.assertTrue(self.guard(path="/other")["allowed"])

    def test_calls_at_once_get_each_place_once(self):
        self.limit(150)
        verdicts = self.at_once(self.guard, 300)
        self.assertEqual(sorted(each["remaining"] for each in verdicts if each["allowed"]), list(range(150)))

    def test_refused_calls_do_not_keep_the_window_full(self):
        self.limit(1, "300ms")
        wait_for(lambda: not self.guard()["allowed"])
        wait_for(lambda: self.guard()["allowed"])

    def test_a_full_store_keeps_the_key_that_keeps_asking(self):
        self.limit(1)
        self.guard()
        for number in range(10):
            self.guard(str(number))
            self.assertFalse(self.guard()["allowed"])

    def test_an_empty_key_is_refused_with_a_warning(self):
        self.limit(5)
        self.assertFalse(self.guard("")["allowed"])
        self.assertFalse(self.budget("reserve", 1, key="")["allowed"])
        refusal = self.budget("settle", 1, key="", reserved=1)
        self.assertEqual((refusal["settled"], refusal["allowed"]), (False, False))
        wait_for(lambda: "its key is empty" in self.server.log)

    def test_a_window_of_zero_is_refused(self):
        self.fails(SERVER.replace("LIMIT", "1").replace("WINDOW", "0s"), "longer than zero", env={"PORT": "1"})


class Budget(RateLimitTest):
    def test_settling_gives_back_what_was_not_used(self):
        self.limit(100)
        self.assertEqual(self.budget("reserve", 80),
                         {"allowed": True, "remaining": 20, "retryAfter": 0, "reserved": 80})
        refusal = self.budget("reserve", 30)
        self.assertEqual((refusal["allowed"], refusal["reserved"]), (False, 0))
        self.assertEqual(self.budget("settle", 10, reserved=80), {"settled": True, "total": 10})
        self.assertEqual(self.budget("reserve", 90)["remaining"], 0)

    def test_a_cost_counts_past_the_limit_and_a_refund_stops_at_zero(self):
        self.limit(100)
        self.assertEqual(self.budget("settle", 0, reserved=50)["total"], 0)
        self.assertEqual(self.budget("settle", 150, reserved=0)["total"], 150)
        self.assertFalse(self.budget("reserve", 2**63 - 1)["allowed"])

    def test_settling_without_the_reservation_charges_nothing_twice(self):
        self.limit(100)
        self.budget("reserve", 40)
        self.budget("settle", 40)
        wait_for(lambda: "'settle' needs 'reserved'" in self.server.log)
        self.assertEqual(self.budget("reserve", 0)["remaining"], 60)

    def test_reservations_at_once_never_pass_the_limit(self):
        self.limit(1000)
        verdicts = self.at_once(lambda: self.budget("reserve", 7), 300)
        self.assertEqual(sum(each["reserved"] for each in verdicts), 994)

    def test_the_window_ends(self):
        self.limit(1, "300ms")
        wait_for(lambda: not self.budget("reserve", 1)["allowed"])
        wait_for(lambda: self.budget("reserve", 1)["allowed"])


class InChange(ChangeTest):
    def code_after(self, kind, inputs):
        limiter = f"{{ kind: RateLimit.{kind}, store: {{ kind: CacheMemory.Store }}, limit: 5, window: 1h }}"
        return self.code_of_change(f"{{ name: limit, invoke: {limiter}, inputs: {{ key: ann, {inputs} }} }}", FAULT)

    def test_a_failure_after_spending_leaves_the_outcome_unknown(self):
        self.assertEqual(self.code_after("Budget", "op: reserve, amount: 5"), UNKNOWN)
        self.assertEqual(self.code_after("Budget", "op: settle, amount: 1, reserved: 0"), UNKNOWN)

    def test_a_refusal_or_a_counted_attempt_leaves_no_doubt(self):
        self.assertEqual(self.code_after("Budget", "op: reserve, amount: 6"), "INTERNAL_ERROR")
        self.assertEqual(self.code_after("Guard", ""), "INTERNAL_ERROR")


if __name__ == "__main__":
    unittest.main()

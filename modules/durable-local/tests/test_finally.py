"""A `finally` whose caller is cancelled, inside a durable run."""
import unittest

from ebb_durable import DurableTest, act, guarded, inline, post
from ebb_support import wait_for

GUARDED = f"{{ name: guard, try: [{post('slow')}], finally: [{post('first')}, {post('second')}] }}"
BODY = f"{{ kind: Run.Sequence, steps: [{GUARDED}] }}"


class Finally(DurableTest):
    def test_it_runs_after_a_timeout_and_a_crash_in_it_repeats_only_the_step_in_hand(self):
        body = guarded(post("slow"), last=[act("release", "forGood"), post("first"), post("second")])
        self.deploy([inline("work", "Run.Sequence", body, extra=", timeout: 1000")])
        self.hold("second")
        self.start_until_held("slow")
        wait_for(lambda: "second" in self.partner.calls, "the finally")
        self.app.kill()
        self.partner.gates.pop("second").set()
        self.crash_and_restart()
        self.assertEqual(self.reaches("failed")["error"]["code"], "ERR_STEP_TIMEOUT")
        self.assertEqual(self.partner.calls, ["slow", "release", "first", "second", "second"])

    def test_it_does_not_run_in_a_run_that_is_left_for_another_process(self):
        action = f"{{ kind: Effect.Action, id: guarded, execute: {{ invoke: {BODY} }} }}"
        for run, target in ("plain", BODY), ("change", action):
            self.journal = self.env["JOURNAL"] = str(self.folder / run)
            self.partner.calls.clear()
            self.deploy([f"{{ name: work, invoke: {target} }}"], arguments=("--grace", "100ms"))
            self.start_until_held("slow", run)
            self.app.stop()
            self.assertEqual(self.partner.calls, ["slow"])


if __name__ == "__main__":
    unittest.main()

"""The worker's waits go on when the clock steps back."""
import unittest

from ebb_clock import SteppingClock, skip_under_sanitizers
from ebb_support import wait_for
from ebb_undos import FAIL, UndoTest, action, post, step


class ClockSteps(UndoTest):
    def setUp(self):
        super().setUp()
        self.clock = SteppingClock(self.folder)
        self.env.update(self.clock.env, EBB_LEASE="2s")

    def test_a_failed_undo_is_retried(self):
        self.open([step("a"), FAIL], action("a"), una=[409])
        self.work()
        wait_for(lambda: len(self.requests("una")) >= 3)
        self.clock.step(-3600)
        self.partner.script["una"] = [409, 409, 200]
        self.wait_until_calm()

    def test_retry_after_and_a_slow_requests_wait_end_after_a_restart(self):
        verify = """verify: { invoke: !ref send, inputs: { url: /look }, after: 2s, succeeded: false,
            failed: !cel "result.status == 404" }"""
        self.open([step("a"), step("b")], action("a"), action("b", post("b", fields=verify)), b=[503], look=[404],
                  una=[(429, {"Retry-After": "2"}, b""), 200])
        self.work()
        self.app.kill()
        self.clock.step(-3600)
        self.serve(self.manifest, env=self.env)
        self.wait_until_calm()
        self.assertEqual(len(self.requests("una")), 2)


if __name__ == "__main__":
    skip_under_sanitizers()
    unittest.main()

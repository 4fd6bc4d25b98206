"""An operator's rollback of what a live run stands on cancels the run."""
import json
import unittest

from ebb_durable import act, guarded, inline, post
from runs import APPROVAL, PAID, RunsTest

BOOKING = [guarded(PAID, post("ship"), catch=[post("sorry")], last=[post("tidy")]), post("thank")]


class Rollback(RunsTest):
    def roll_back_as_operator(self, scope, *options, **env):
        done = self.ebb("effects", "rollback", scope, "--app", "app", "--reason", "sold out", *options,
                        env={**self.env, "PORT": "1", **env})
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return done.stdout

    def park_in(self, steps):
        self.deploy(steps)
        self.park()
        run = self.runs_json("show", "r")
        return run["scope"], run["receipts"][0]["boundaryId"]

    def assert_ends_cancelled(self):
        self.assertEqual(self.reaches("cancelled")["error"]["message"], "sold out")
        self.has_called("tidy")
        self.app.stop()
        self.assertEqual(self.partner.calls, ["charge", "undo-charge", "tidy"])
        self.assertEqual(self.query("SELECT status FROM {p}runs"), [["cancelled"]])
        self.assertEqual(self.scopes("--attention") + self.scopes("--status", "open"), [])

    def test_of_its_scope(self):
        scope, _ = self.park_in(BOOKING)
        self.assertIn("run would be cancelled", self.roll_back_as_operator(scope, "--dry-run"))
        self.assertEqual(self.call("status")["status"], "parked")
        self.assertIn("run is cancelled", self.roll_back_as_operator(scope))
        self.assertEqual(self.call("deliver", token="r-ok"), {"delivered": False, "reason": "late"})
        self.assert_ends_cancelled()

    def test_of_the_boundary_in_which_it_waits(self):
        _, boundary = self.park_in(BOOKING)
        self.assertTrue(json.loads(self.roll_back_as_operator(boundary, "--json"))["runCancelled"])
        self.assert_ends_cancelled()

    def test_without_the_journal_the_run_is_cancelled_when_it_wakes(self):
        scope, _ = self.park_in(BOOKING)
        self.roll_back_as_operator(scope, JOURNAL="nowhere")
        self.assertFalse((self.folder / "nowhere").exists())
        self.assertEqual(self.call("status")["status"], "parked")
        self.call("deliver", token="r-ok")
        self.assert_ends_cancelled()

    def test_a_boundary_that_the_run_has_left_is_undone_alone(self):
        _, boundary = self.park_in([inline("paid", "Effect.Boundary", act("charge")), APPROVAL, post("ship")])
        self.assertNotIn("cancelled", self.roll_back_as_operator(boundary))
        self.call("deliver", token="r-ok")
        self.reaches("completed")

    def test_a_run_that_has_ended_keeps_its_status(self):
        scope, _ = self.park_in(BOOKING)
        self.call("deliver", token="r-ok")
        self.reaches("completed")
        self.assertNotIn("cancelled", self.roll_back_as_operator(scope))
        self.assertEqual((self.call("status")["status"], self.partner.calls[-1]), ("completed", "undo-charge"))


if __name__ == "__main__":
    unittest.main()

"""A run that is cancelled, or whose step is out of time, unwinds as it would if it had never parked."""
import time
import unittest

from ebb_durable import DurableTest, act, guarded, inline, post, sleep, wait
from ebb_support import wait_for

CODE = "{ name: code, value: !cel error.code }"
NAP = sleep("nap", "1h")


def bounded(*steps, timeout, kind="Run.Sequence", retry=""):
    return inline("bounded", kind, *steps, extra=f", timeout: {timeout}{retry}")


class Stopping(DurableTest):
    def cancel_and_wait(self):
        self.assertTrue(self.call("cancel")["cancelled"])
        wait_for(lambda: self.query("SELECT status FROM {p}runs") == [["cancelled"]], "its end")

    def test_a_timeout_holds_around_a_wait(self):
        self.deploy([guarded(bounded(NAP, post("too-late"), timeout=200), catch=[CODE, post("gaveUp", "gave-up")])])
        self.call("start")
        self.assertEqual(self.reaches("completed")["result"]["steps"]["code"]["result"], "ERR_STEP_TIMEOUT")
        self.assertEqual(self.partner.calls, ["gave-up"])

    def test_a_deadline_does_not_move_with_a_wake_or_a_restart(self):
        self.deploy([bounded(wait("a"), post("between"), wait("b"), timeout=3_600_000)])
        self.park()
        due = self.call("status")["dueAt"]
        self.crash_and_restart()
        self.call("deliver", token="a")
        self.has_called("between")
        self.reaches("parked")
        self.assertEqual(self.call("status")["dueAt"], due)

    def test_a_sleep_that_outlasts_the_deadline_times_out_though_both_passed_while_nothing_ran(self):
        self.edits = {"targets: [!ref resumer, ": "targets: ["}
        self.deploy([bounded(sleep("nap", "2100ms"), timeout=2000)])
        self.park()
        time.sleep(2.5)
        self.call("start")
        self.assertEqual(self.reaches("failed")["error"]["code"], "ERR_STEP_TIMEOUT")

    def test_a_timeout_runs_the_finally_and_undoes_the_boundary_that_were_waiting(self):
        body = guarded(act("charge"), wait("never"), catch=["{ name: swallow, value: 1 }"], last=[post("release")])
        self.deploy([bounded(body, timeout=2000, kind="Effect.Boundary")])
        self.call("start")
        self.assertEqual(self.reaches("failed")["error"]["code"], "ERR_STEP_TIMEOUT")
        self.assertEqual(self.partner.calls, ["charge", "release", "undo-charge"])

    def test_each_attempt_has_a_deadline_of_its_own(self):
        self.deploy([bounded(post("ask"), wait("never"), timeout=1000, retry=", retry: { attempts: 1, delay: 1ms }")])
        self.call("start")
        self.assertEqual(self.reaches("failed")["error"]["code"], "ERR_STEP_TIMEOUT")
        self.assertEqual(self.partner.calls, ["ask", "ask"])

    def test_a_plain_call_that_a_crash_cut_short_is_made_anew_with_its_whole_timeout(self):
        self.deploy([inline("paid", "Effect.Boundary", act("charge"), post("ship", extra=", timeout: 2000"))])
        self.start_until_held("ship")
        self.app.kill()
        time.sleep(2)
        self.crash_and_restart()
        self.reaches("completed")
        self.assertEqual(self.partner.calls, ["charge", "ship", "ship"])

    def test_an_action_cut_short_is_settled_though_its_deadline_has_passed(self):
        self.deploy([bounded(act("charge"), timeout=2000, retry=", retry: { attempts: 1, delay: 1ms }")])
        self.start_until_held("charge")
        self.app.kill()
        time.sleep(2)
        self.crash_and_restart()
        self.reaches("completed")
        self.assertEqual(self.partner.calls, ["charge"])

    def test_cancelling_a_waiting_run_runs_each_finally_and_no_catch(self):
        saga = inline("saga", "Effect.Boundary", act("charge"), guarded(NAP, last=[post("inner")]))
        self.deploy([guarded(post("hold"), saga, catch=[post("caught")], last=[post("release")]), post("after")])
        self.park()
        self.cancel_and_wait()
        self.assertEqual(self.partner.calls, ["hold", "charge", "inner", "undo-charge", "release"])
        self.assertEqual(self.reaches("cancelled")["error"]["code"], "ERR_DURABLE_RUN_CANCELLED")

    def test_the_finally_of_a_cancelled_run_goes_on_after_a_crash(self):
        self.deploy([guarded(NAP, last=[post("first"), post("second")])])
        self.park()
        self.hold("second")
        self.call("cancel")
        self.has_called("second")
        self.partner.gates.clear()
        self.crash_and_restart()
        wait_for(lambda: self.query("SELECT status FROM {p}runs") == [["cancelled"]])
        self.assertEqual(self.partner.calls, ["first", "second", "second"])

    def test_a_run_cancelled_in_its_boundarys_last_action_is_undone(self):
        self.deploy([guarded(inline("saga", "Effect.Boundary", act("charge")), last=[post("release")])])
        gate = self.start_until_held("charge")
        self.call("cancel")
        gate.set()
        self.has_called("release")
        self.assertEqual(self.partner.calls, ["charge", "undo-charge", "release"])

    def test_a_finally_that_had_not_begun_does_not_run(self):
        self.deploy([guarded(post("hold"), last=[post("release")])])
        self.call("schedule", after="1h")
        self.cancel_and_wait()
        self.assertEqual(self.partner.calls, [])

    def test_every_waiting_item_runs_its_finally_when_the_run_is_cancelled_or_another_fails(self):
        item = guarded(wait("go", "${{ item }}"), "{ name: veto, throw: { code: VETO } }",
                       last=[post("release", "release-${{ item }}")])
        self.deploy([inline("all", "Run.Iteration", item, fields=", collection: [a, b, c]")])
        self.park()
        self.cancel_and_wait()
        self.assertEqual(self.partner.calls, ["release-a", "release-b", "release-c"])
        self.partner.calls.clear()
        self.park("vetoed")
        self.call("deliver", token="b")
        self.assertEqual(self.reaches("failed", "vetoed")["error"]["code"], "VETO")
        self.assertEqual(self.partner.calls, ["release-b", "release-a", "release-c"])


class StoppingOnPostgres(Stopping):
    postgres = True


if __name__ == "__main__":
    unittest.main()

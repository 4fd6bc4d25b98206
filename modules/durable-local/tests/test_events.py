"""Deliveries: early, on time, twice and late."""
import time
import unittest
from concurrent.futures import ThreadPoolExecutor

from ebb_durable import DurableTest, guarded, inline, post, wait
from ebb_support import wait_for

BRIEF = "{ name: paid, invoke: !ref signal, inputs: { token: paid, timeout: 300ms } }"
WITHOUT_RESUMER = {"targets: [!ref resumer, ": "targets: ["}


def refused(reason):
    return {"delivered": False, "reason": reason}


class Events(DurableTest):
    def test_an_early_event_is_refused_unless_it_is_kept(self):
        self.deploy([post("order"), wait("paid")])
        gate = self.start_until_held("order")
        self.assertEqual(self.call("deliver", token="paid"), refused("early"))
        self.assertEqual(self.call("keep", token="paid", id="e1", cents=5), {"delivered": True, "kept": True})
        self.assertEqual(self.call("keep", token="paid", id="e1", cents=6), refused("duplicate"))
        self.crash_and_restart()
        gate.set()
        self.assertEqual(self.reaches("completed")["result"]["steps"]["paid"]["result"]["cents"], 5)
        self.assertEqual(self.call("keep", token="paid", id="e1"), refused("duplicate"))
        self.assertEqual(self.call("keep", token="paid", id="e2"), refused("late"))
        self.assertEqual(self.call("deliver", token="paid"), refused("duplicate"))

    def test_kept_events_reach_the_waits_of_one_token_in_order(self):
        told = post("tell", "${{ steps.next.result.id }}")
        self.deploy([inline("turns", "Run.Loop", wait("next"), told, fields=", maxIterations: 20")])
        ids = [f"e{20 - n}" for n in range(20)]
        for event in ids[:10]:
            self.call("keep", token="next", id=event)
        self.call("start")
        for event in ids[10:]:
            self.assertTrue(self.call("keep", token="next", id=event)["delivered"])
        self.reaches("completed")
        self.assertEqual(self.partner.calls, ids)

    def test_no_event_is_lost_in_a_race_with_its_wait(self):
        self.deploy([wait("paid", "${{ inputs.run }}")])
        other, runs = self.replica(), [f"r{n}" for n in range(100)]
        with ThreadPoolExecutor(8) as clients:
            for run in runs:
                clients.submit(self.call, "start", run)
                clients.submit(other.request, "POST", "/keep", {"token": run, "id": "only"})
        for run in runs:
            self.reaches("completed", run)

    def test_an_event_is_kept_no_longer_than_it_asks(self):
        self.edits = {"keep: 1h": "keep: 50ms"}
        self.deploy([wait("paid")])
        self.assertTrue(self.call("keep", token="paid", id="e1")["kept"])
        time.sleep(0.1)
        self.park()
        self.assertEqual(self.call("keep", token="paid", id="e1"), {"delivered": True, "run": "r"})

    def test_an_answer_after_the_deadline_is_refused_though_no_resumer_has_come(self):
        self.edits = WITHOUT_RESUMER
        timed = inline("bounded", "Run.Sequence", wait("paid"), extra=", timeout: 300")
        for run, step, code in ("own", BRIEF, "ERR_DURABLE_AWAIT_TIMEOUT"), ("around", timed, "ERR_STEP_TIMEOUT"):
            self.deploy([guarded(step, catch=["{ name: code, value: !cel error.code }"])])
            self.call("start", run)
            self.assertEqual(self.reaches("parked", run)["status"], "parked")
            time.sleep(0.35)
            self.assertEqual(self.call("deliver", token="paid"), refused("late"))
            self.assertEqual(self.call("keep", token="paid", id="e1"), refused("late"))
            self.call("start", run)
            self.assertEqual(self.reaches("completed", run)["result"]["steps"]["code"]["result"], code)

    def test_an_event_that_comes_between_two_waits_of_its_run_is_kept(self):
        self.deploy([guarded(BRIEF, catch=[post("remind"), wait("again", "paid")])])
        gate = self.start_until_held("remind")
        self.assertEqual(self.call("deliver", token="paid"), refused("late"))
        self.assertTrue(self.call("keep", token="paid", id="e1")["kept"])
        gate.set()
        self.reaches("completed")

    def test_an_answer_in_time_counts_however_late_the_run_resumes(self):
        self.edits = WITHOUT_RESUMER
        self.deploy([wait("paid")[:-1] + ", timeout: 3000 }"])
        self.park()
        due = self.call("status")["dueAt"]
        self.assertTrue(self.call("deliver", token="paid")["delivered"])
        wait_for(lambda: time.time() * 1000 > due)
        self.call("start")
        self.reaches("completed")

    def test_an_answer_to_a_cancelled_run_is_late(self):
        self.deploy([wait("paid")])
        self.park()
        self.call("cancel")
        self.assertEqual(self.call("deliver", token="paid"), refused("late"))

    def test_two_runs_on_one_token_get_a_warning_that_names_both(self):
        self.deploy([wait("paid")])
        self.park("elder")
        self.assertNotIn("same token", self.app.log)
        self.park("younger")
        wait_for(lambda: "runs 'elder' and 'younger' await the same token" in self.app.log)
        self.assertEqual([self.call("deliver", token="paid")["run"] for _ in range(2)], ["elder", "younger"])


class EventsOnPostgres(Events):
    postgres = True


if __name__ == "__main__":
    unittest.main()

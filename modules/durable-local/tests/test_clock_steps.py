"""A wall clock that steps back an hour. Each wait here is short, and would otherwise outlast the test."""
import time
import unittest

from ebb_clock import SteppingClock, skip_under_sanitizers
from ebb_durable import OPERATIONS, DurableTest, post
from ebb_postgres import psql
from ebb_support import wait_for

HOUR = 3600


def sleep(terms):
    return f"{{ name: nap, invoke: {{ kind: Durable.Sleep, {terms} }}, inputs: {{ all: !cel inputs }} }}"


class ClockCases:
    operations = {**OPERATIONS,
                  "at": "{ kind: Local.Schedule, workflow: !ref flow, runId: !cel inputs.run, at: !cel inputs.at }"}

    def setUp(self):
        super().setUp()
        self.clock = SteppingClock(self.folder)
        self.env.update(self.clock.env)

    def park_and_step_back(self, step):
        self.deploy([step])
        self.call("start")
        self.reaches("parked")
        self.clock.step(-HOUR)

    def test_a_sleep_keeps_its_length(self):
        self.deploy([sleep("for: 3s")])
        began = time.monotonic()
        self.call("start", "before")
        self.reaches("parked", "before")
        self.clock.step(-HOUR)
        stepped = time.monotonic()
        self.call("start", "after")
        for run, start in (("before", began), ("after", stepped)):
            self.reaches("completed", run)
            self.assertGreater(time.monotonic() - start, 2.8)

    def test_a_sleep_ends_though_the_step_came_while_no_process_ran(self):
        self.deploy([sleep("for: 3s")])
        self.call("start")
        self.reaches("parked")
        self.app.kill()
        self.clock.step(-HOUR)
        self.crash_and_restart()
        self.reaches("completed")

    def test_a_wait_times_out(self):
        self.park_and_step_back("{ name: go, invoke: { kind: Durable.Await, timeout: 3s } }")
        self.assertEqual(self.reaches("failed")["error"]["code"], "ERR_DURABLE_AWAIT_TIMEOUT")

    def test_a_parked_retry_comes(self):
        self.partner.statuses["flaky"] = 409
        self.park_and_step_back(post("flaky", extra=", retry: { attempts: 1, initialDelay: 30000, jitter: none }"))
        self.partner.statuses.clear()
        self.reaches("completed")

    def test_a_run_that_is_scheduled_after_a_delay_starts(self):
        self.deploy([post("only")])
        self.call("schedule", after="3s")
        self.clock.step(-HOUR)
        self.reaches("completed")


class InAFolder(ClockCases, DurableTest):
    def test_a_claim_passes_on_from_a_dead_process_and_not_from_a_live_one(self):
        self.deploy([post("slow")])
        self.start_until_held("slow")
        dying, self.app = self.app, self.serve(self.folder / "app", env=self.env)
        self.clock.step(-HOUR)
        time.sleep(4)  # longer than the claim
        self.assertEqual(self.partner.calls, ["slow"])
        self.clock.step(-HOUR)
        dying.kill()
        self.reaches("completed")

    def test_a_date_goes_by_the_wall_clock(self):
        self.deploy([sleep("until: !cel inputs.all.date")])
        date = int(time.time() + 4) * 1000
        self.call("start", "sleeping", date=date)
        self.call("at", "scheduled", at=date, date=0)
        self.call("schedule", "witness", after="5s")
        self.clock.step(-HOUR)
        wait_for(lambda: self.call("status", "witness")["status"] != "scheduled", "the date to pass")
        for run, status in (("sleeping", "parked"), ("scheduled", "scheduled")):
            self.reaches(status, run)
            self.assertEqual(self.call("status", run)["dueAt"], date)
        self.clock.step(HOUR)
        self.reaches("completed", "sleeping")
        self.reaches("completed", "scheduled")


class InPostgres(ClockCases, DurableTest):
    """The server's clock stays as it is."""
    postgres = True

    def test_a_sleep_ends_though_the_servers_clock_stepped_back(self):
        self.deploy([sleep("for: 3s")])
        self.call("start")
        self.reaches("parked")
        self.app.kill()
        # A function that is earlier on the search path stands in for the server's own.
        psql(self.journal, """
            CREATE FUNCTION public.clock_timestamp() RETURNS timestamptz RETURN now() - interval '1 hour';
            CREATE FUNCTION public.statement_timestamp() RETURNS timestamptz RETURN now() - interval '1 hour';
            ALTER ROLE CURRENT_USER IN DATABASE %s SET search_path = public, pg_catalog"""
             % psql(self.journal, "SELECT current_database()")[0][0])
        self.crash_and_restart()
        self.reaches("completed")


if __name__ == "__main__":
    skip_under_sanitizers()
    unittest.main()

"""Schedules, and the timers and leases of their ticks, when the wall clock steps back an hour."""
import time
import unittest

from ebb_apps import AppTest
from ebb_clock import SteppingClock, skip_under_sanitizers
from ebb_support import wait_for
from test_schedules import SAY, scheduled, slow_body

HOUR = 3600
LEASED = """kind: Schedule.Interval, every: 100ms, inputs: {key: job}, invoke: {
    kind: Lease.Critical, ttl: 2s, invoke: !ref body,
    store: {kind: KvStoreSql.Store, connection: {kind: SQLite.Connection, file: leases.db}}}""".replace("\n", "")


class ClockSteps(AppTest):
    def setUp(self):
        super().setUp()
        self.clock = SteppingClock(self.folder)

    def set_time_of_day(self, hour, minute, second):
        now = time.time() + self.clock.offset
        self.clock.step(round(hour * HOUR + minute * 60 + second - now % (24 * HOUR)))

    def run_schedule(self, *manifest):
        return self.serve(self.write_app(scheduled(*manifest)), env=self.clock.env)

    def assert_goes_on(self, running, line="tick\n"):
        wait_for(lambda: line in running.log, "the first tick")
        self.clock.step(-HOUR)
        ticks = running.log.count(line)
        wait_for(lambda: running.log.count(line) >= ticks + 3, "ticks after the step")

    def test_an_interval_and_its_timer_go_on(self):
        schedule = "kind: Schedule.Interval, every: 100ms, invoke: !ref body"
        self.assert_goes_on(self.run_schedule(schedule, slow_body("100ms")), "end\n")

    def test_a_frequent_cron_goes_on(self):
        for cron in ("* * * * * *", "* * 9-17 * * *"):
            with self.subTest(cron):
                self.set_time_of_day(12, 30, 0)
                self.assert_goes_on(self.run_schedule(f"kind: Schedule.Cron, cron: '{cron}', {SAY}"))

    def test_a_time_of_day_is_not_repeated_unless_the_clock_was_far_out(self):
        self.set_time_of_day(12, 30, 0)
        running = self.run_schedule(f"kind: Schedule.Cron, cron: '2 31 12 * * *', {SAY}")
        self.set_time_of_day(12, 30, 59)
        wait_for(lambda: "tick\n" in running.log, "the tick")
        self.set_time_of_day(12, 30, 59)
        time.sleep(5)
        self.assertEqual(running.log.count("tick\n"), 1)
        self.clock.step(-24 * HOUR - 6)
        wait_for(lambda: running.log.count("tick\n") == 2, "the tick of the day before")

    def test_a_dead_holders_lease_ends(self):
        holder = self.run_schedule(LEASED, slow_body("1h"))
        wait_for(lambda: "begin" in holder.log, "the lease")
        holder.kill()
        self.clock.step(-HOUR)
        rival = self.run_schedule(LEASED, slow_body("1h"))
        wait_for(lambda: "begin" in rival.log, "the lease to pass on")


if __name__ == "__main__":
    skip_under_sanitizers()
    unittest.main()

"""Schedules with a `store`, after days of downtime and on clocks that disagree."""
import time
import unittest

from ebb_clock import SteppingClock, skip_under_sanitizers
from ebb_support import wait_for
from test_replicas import DAILY, SECONDLY, Replicas, ticks

HOUR = 3600
DAY = 24 * HOUR


class WithOtherClocks(Replicas):
    """Each process starts at noon, so a daily tick is either missed or far away."""

    def setUp(self):
        super().setUp()
        self.clock = SteppingClock(self.folder)
        self.clock.step(round(12 * HOUR - time.time() % DAY))
        self.today = (time.time() + self.clock.offset) // DAY * DAY

    def days_made_up(self, fields, days, expected_count=0):
        """Starts a process `days` later, and gives the days of its ticks, counted from the first start."""
        self.clock.step(days * DAY)
        replica = self.replica(fields, **self.clock.env)
        wait_for(lambda: len(ticks(replica)) >= expected_count, "the missed ticks")
        time.sleep(1)
        self.stop(replica)
        self.log = replica.log
        return [(tick - self.today) // DAY for tick in ticks(replica)]

    def test_each_choice_for_missed_ticks(self):
        for choice, expected in [("skip", []), ("latest", [4]), ("all", [1, 2, 3, 4]),
                                 ("all, missedLimit: 3", [2, 3, 4])]:
            with self.subTest(choice):
                fields = f"{DAILY}, key: '{choice}', missed: {choice}"
                self.assertEqual(self.days_made_up(fields, 0), [])
                self.assertEqual(self.days_made_up(fields, 4, len(expected)), expected)
                self.assertEqual("missed ticks are left out" in self.log, 0 < len(expected) < 4)
                self.clock.step(-4 * DAY)

    def test_a_new_expression_owes_nothing_from_before_it(self):
        hourly = "kind: Schedule.Cron, cron: '30 * * * *', missed: all"
        self.days_made_up(f"{DAILY}, missed: all", 0)
        self.assertEqual(self.days_made_up(hourly, 2), [])
        self.assertEqual(len(self.days_made_up(hourly, 1, 24)), 24)

    def test_years_of_missed_seconds_are_not_counted_through(self):
        fields = f"{SECONDLY}, missed: all"
        self.days_made_up(fields, 0)
        self.assertEqual(set(self.days_made_up(fields, 3000, 100)), {3000})

    def test_a_slow_clock_repeats_nothing_that_a_fast_one_has_made(self):
        self.clock.step(3 - self.clock.offset)
        fields = f"{SECONDLY}, missed: all"
        fast, slow = self.replica(fields, **self.clock.env), self.replica(fields)
        self.wait_for_more(3, fast)
        self.stop(fast)
        self.wait_for_more(2, slow)
        self.assert_each_once(ticks(fast, slow))

    def test_a_clock_that_steps_back_repeats_nothing_and_says_so(self):
        replica = self.replica(SECONDLY, **self.clock.env)
        self.wait_for_more(1, replica)
        self.clock.step(-HOUR)
        wait_for(lambda: "ahead of this machine's clock" in replica.log, "the warning")
        self.clock.step(HOUR)
        self.wait_for_more(1, replica)
        self.assertGreater(min(ticks(replica)), self.today + 11.5 * HOUR)


if __name__ == "__main__":
    skip_under_sanitizers()
    unittest.main()

"""Schedules as an application sees them. tests/modules has the calendar's cases."""
import unittest

from ebb_apps import AppTest, log_records
from ebb_support import wait_for

SAY = "invoke: !ref Console.writeLine, inputs: {output: tick}"


def scheduled(schedule, steps="[]"):
    """An application that stays up until it is stopped. A tick may call `body`."""
    return f"""
        ports: {{http: {{env: PORT, default: 1}}}}
        targets: [ !ref stayUp, !ref schedule ]
        ---
        {{metadata: {{name: schedule}}, {schedule}}}
        ---
        {{kind: Run.Sequence, metadata: {{name: body}}, steps: {steps}}}
        ---
        {{kind: Http.Server, metadata: {{name: stayUp}}, host: 127.0.0.1, port: !cel ports.http, mounts: []}}
        """


def slow_body(duration):
    return ("[{name: begin, invoke: !ref Console.writeLine, inputs: {output: begin}},"
            f" {{name: work, invoke: {{kind: Timer.Delay}}, inputs: {{duration: {duration}}}}},"
            " {name: end, invoke: !ref Console.writeLine, inputs: {output: end}}]")


def printed(running):
    return [line for line in running.log.splitlines() if not line.startswith("{")]


class Schedules(AppTest):
    def start_until(self, text, phrase, count, *arguments):
        running = self.start("run", self.write_app(text), *arguments)
        wait_for(lambda: running.log.count(phrase) >= count or running.process.poll() is not None, phrase)
        self.assertIsNone(running.process.poll(), running.log)
        return running

    def test_inputs_are_evaluated_for_each_tick(self):
        schedule = "invoke: !ref Console.writeLine, inputs: {output: !cel \"'fresh-' + uuidv4()\"}"
        running = self.start_until(scheduled(f"kind: Schedule.Interval, every: 5ms, {schedule}"), "fresh-", 3)
        self.assertEqual(running.stop(), 0)
        lines = printed(running)
        self.assertEqual(len(set(lines)), len(lines))

    def test_cron_ticks(self):
        schedule = f"kind: Schedule.Cron, cron: '* * * * * *', timezone: Asia/Kathmandu, {SAY}"
        self.assertEqual(self.start_until(scheduled(schedule), "tick\n", 2).stop(), 0)

    def test_a_tick_knows_its_scheduled_time(self):
        fields = ("invoke: !ref Console.writeLine, inputs: {output: 'at ${{ tick.scheduledAt }}'},"
                  " when: !cel 'timestamp(tick.scheduledAt).getSeconds() % 2 == 0'")
        for schedule, seconds in [("kind: Schedule.Cron, cron: '* * * * * *'", r"\d[02468]"),
                                  ("kind: Schedule.Interval, every: 70ms", r"\d[02468](\.\d{3})?")]:
            running = self.start_until(scheduled(f"{schedule}, {fields}"), "at 2", 2)
            self.assertEqual(running.stop(), 0)
            for line in printed(running):
                self.assertRegex(line, rf"^at \d{{4}}-\d\d-\d\dT\d\d:\d\d:{seconds}Z$")

    def test_the_checker_knows_the_type_of_a_tick(self):
        for field, phrase in [("inputs: {output: !cel tick.time}", "scheduledAt"),
                              ("inputs: {output: x}, when: !cel tick.scheduledAt", "source is 'string'")]:
            schedule = f"kind: Schedule.Cron, cron: '@daily', invoke: !ref Console.writeLine, {field}"
            done = self.ebb("check", self.write_app(scheduled(schedule)))
            self.assertEqual(done.returncode, 1)
            self.assertRegex(done.stdout + done.stderr, rf"(?s)error\[CEL_.*{phrase}")

    def test_a_closed_gate_skips_the_body(self):
        text = scheduled(f"kind: Schedule.Interval, every: 5ms, when: !cel '1 > 2', {SAY}")
        running = self.start_until("\n        logging: {level: debug}" + text, "tick skipped", 3)
        self.assertNotIn("tick", printed(running))

    def test_a_failing_tick_is_logged_and_the_next_one_comes(self):
        text = scheduled("kind: Schedule.Interval, every: 5ms, invoke: !ref body",
                         "[{name: fail, throw: {code: NO_LUCK}}]")
        self.assertEqual(self.start_until(text, "NO_LUCK", 3).stop(), 0)

    def test_ticks_do_not_overlap_and_shutdown_lets_the_last_one_end(self):
        text = scheduled("kind: Schedule.Interval, every: 1ms, invoke: !ref body", slow_body("100ms"))
        running = self.start_until(text, "begin", 3)
        self.assertEqual(running.stop(), 0)
        self.assertRegex(" ".join(printed(running)), "^(begin end ?)+$")

    def test_a_tick_is_cancelled_after_the_grace_period(self):
        text = scheduled("kind: Schedule.Interval, every: 1ms, invoke: !ref body", slow_body("1h"))
        running = self.start_until(text, "begin", 1, "--grace", "50ms")
        self.assertEqual(running.stop(), 0)
        self.assertNotIn("end", printed(running))

    def test_a_schedule_alone_ends_and_says_why(self):
        done = self.passes("targets: [ !ref hourly ]\n---\n"
                           f"{{kind: Schedule.Interval, metadata: {{name: hourly}}, every: 1h, {SAY}}}")
        self.assertEqual(done.stdout, "")
        self.assertIn("does not keep the application running", str(log_records(done.stderr)))

    def test_a_bad_schedule_is_refused_at_start(self):
        for schedule, phrase in [
            ("kind: Schedule.Interval, every: 0s", "positive duration"),
            ("kind: Schedule.Interval, every: often", "invalid duration"),
            ("kind: Schedule.Cron, cron: '61 * * * *'", "minute must be from 0 to 59"),
            ("kind: Schedule.Cron, cron: '0 0 30 2 *'", "none of its months has such a day"),
            ("kind: Schedule.Cron, cron: '@daily', timezone: Mars/Gale", "unknown time zone 'Mars/Gale'"),
        ]:
            with self.subTest(schedule):
                self.fails(scheduled(f"{schedule}, {SAY}"), phrase)


if __name__ == "__main__":
    unittest.main()

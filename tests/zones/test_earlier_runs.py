"""A run that was recorded while the zone of a template or an heir was not opened, as by an earlier Ebb."""
import unittest

from ebb_clock import SteppingClock, skip_under_sanitizers
from ebb_durable import DurableTest, act, post, wait

TEMPLATE = ("capability: Telo.Invocable\n"
            "resources: [{ metadata: { name: inner }, kind: Run.Sequence, steps: !cel self.steps }]\ninvoke: inner")
HEIR = "extends: Run.Sequence"
GUARD = """\
kind: Telo.Definition
metadata: { name: Guard }
schema: { properties: { steps: { type: array, items: { $ref: 'telo://manifest#/$defs/Step' }%s } } }
%s
---
kind: Self.Guard
metadata: { name: guard }
steps: [%s]
"""


class InATemplate(DurableTest):
    form = TEMPLATE

    def deploy_guard(self, steps, attributes=None):
        zone = f", x-telo-provides-zone: {{ {attributes} }}" if attributes else ""
        self.deploy(["{ name: guarded, invoke: !ref guard }"], GUARD % (zone, self.form, ", ".join(steps)))

    def test_a_killed_run_repeats_only_the_step_in_hand(self):
        steps = [post("first"), post("held")]
        self.deploy_guard(steps)
        self.start_until_held("held")
        self.deploy_guard(steps, "atomic: it is one write, noSuspend: it holds a seat")
        self.reaches("completed")
        self.assertEqual(self.partner.calls, ["first", "held", "held"])

    def test_a_parked_run_goes_on_step_by_step_and_a_new_one_is_a_region(self):
        steps = [act("charge"), wait("one"), post("between"), wait("two")]
        self.deploy_guard(steps)
        self.park()
        self.deploy_guard(steps, "idempotent: it only reads")
        self.call("deliver", token="one")
        self.has_called("between")
        self.reaches("parked")
        self.crash_and_restart()
        self.call("deliver", token="two")
        self.assertEqual(self.reaches("completed")["collapsedRegions"], 0)
        self.assertEqual(self.partner.calls, ["charge", "between"])

        self.deploy_guard([post("new")], "idempotent: it only reads")
        self.call("start", "later")
        self.assertEqual(self.reaches("completed", "later")["collapsedRegions"], 1)

    def test_a_backoff_that_is_over_is_not_refused_on_replay(self):
        self.partner.statuses["flaky"] = 500
        steps = [post("flaky", extra=", retry: { attempts: 1, initialDelay: 60000, maxDelay: 60000, jitter: none }")]
        self.deploy_guard(steps)
        self.park()
        self.partner.statuses.clear()
        self.app.kill()
        clock = SteppingClock(self.folder)
        clock.step(61)
        self.env.update(clock.env)
        self.deploy_guard(steps, "noSuspend: it holds a seat")
        self.reaches("completed")
        self.assertEqual(self.partner.calls, ["flaky", "flaky"])


class InAnHeir(InATemplate):
    form = HEIR


if __name__ == "__main__":
    skip_under_sanitizers()
    unittest.main()

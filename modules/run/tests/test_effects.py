"""A sequence with `effects: true`."""
import unittest

from ebb_durable import OPERATIONS, DurableTest, act, inline, wait

NOTHING = ["{ name: nothing, value: 0 }"]


def sequence(*steps, fields="effects: true"):
    return f"{{ kind: Run.Sequence, steps: [{', '.join(steps)}], {fields} }}"


class SequencesAsScopes(DurableTest):
    def work(self, handler):
        self.operations = {**OPERATIONS, "work": handler}
        self.deploy(NOTHING)
        return self.call("work")

    def test_the_ref_stands_beside_the_steps_or_the_outputs_and_only_on_request(self):
        self.assertEqual(sorted(self.work(sequence(act("a"), fields=""))), ["a"])
        self.assertEqual(sorted(self.work(sequence(act("b")))), ["b", "effects"])
        result = self.work(sequence(act("c"), act("d"), fields="effects: true, outputs: { done: true }"))
        self.assertEqual((result["done"], self.roll_back(result["effects"])["status"]), (True, "completed"))
        self.assertEqual(self.partner.calls, ["a", "b", "c", "d", "undo-d", "undo-c"])

    def test_each_failure_has_the_ref_in_its_data(self):
        for handler, code, more in (
                (sequence(act("a"), "{ name: stop, throw: { code: NO, data: { why: 1 } } }"), "NO", {"why": 1}),
                (sequence(act("a"), "{ name: stop, throw: { code: NO, data: text } }"), "NO", {"details": "text"}),
                (sequence(act("a"), "{ name: effects, value: 1 }"), "ERR_OUTPUT_INVALID", {})):
            self.partner.calls.clear()
            error = self.work(handler)
            self.roll_back(error["data"].pop("effects"))
            self.assertEqual((error["code"], error["data"], self.partner.calls), (code, more, ["a", "undo-a"]))

    def test_a_boundary_around_it_still_requires_an_undo(self):
        step = f"{{ name: inner, invoke: {sequence(act('a', 'forGood'))} }}"
        self.operations = {"work": f"{{ kind: Effect.Boundary, steps: [{step}] }}"}
        self.assertIn("EFFECT_RECOVERY_REQUIRED", self.ebb("check", self.manifest(NOTHING)).stdout)

    def test_a_run_with_the_sequence_in_hand_keeps_its_own_steps_when_the_field_is_added(self):
        self.deploy([inline("inner", "Run.Sequence", act("a"), wait("go"))])
        self.start_until_held("a")
        self.deploy([inline("inner", "Run.Sequence", act("a"), wait("go"), fields=", effects: true")])
        self.reaches("parked")
        self.assertEqual(self.partner.calls, ["a"])


if __name__ == "__main__":
    unittest.main()

"""Trying a failed run again."""
import unittest

from ebb_durable import DurableTest, act, guarded, inline, post, wait
from ebb_support import wait_for

KEYED = {'url: "/${{ inputs.what }}" }\n  output':
         'url: "/${{ inputs.what }}", headers: { idempotency-key: !cel effect.idempotencyKey } }\n  output'}
PAYMENT = """
    kind: Telo.Definition
    metadata: { name: Payment }
    capability: Telo.Invocable
    schema: { type: object }
    resources:
      - kind: Effect.Action
        metadata: { name: charge }
        execute: { invoke: !ref send, inputs: { method: POST, url: /charge }, output: 0 }
    invoke: charge
    result: { id: !cel "%s" }
    ---
    { kind: Self.Payment, metadata: { name: pay } }
"""


class Retry(DurableTest):
    def fails(self, steps, failing):
        self.edits = dict(KEYED)
        self.partner.statuses[failing] = 422
        self.deploy(steps)
        self.call("start")
        self.reaches("failed")

    def retries_to(self, status):
        self.assertEqual(self.call("retry")["run"], "r")
        return self.reaches(status)

    def refusal(self):
        error = self.call("retry")
        self.assertEqual(error["code"], "ERR_DURABLE_RETRY_REFUSED")
        return error["message"]

    def test_it_goes_on_from_the_failed_step_and_repeats_no_other(self):
        self.partner.statuses["optional"] = 422
        self.fails([act("a"), guarded(post("optional"), catch=[post("instead")]),
                    inline("rest", "Run.Sequence", post("b"), act("c")), post("d")], "c")
        self.retries_to("failed")
        self.partner.statuses.clear()
        self.retries_to("completed")
        self.assertEqual(self.partner.calls, ["a", "optional", "instead", "b", "c", "c", "c", "d"])
        self.assertEqual(len(self.partner.keys["c"]), 3)
        self.assertIn("completed", self.refusal())

    def test_a_boundary_that_was_undone_starts_again_with_new_keys(self):
        self.fails([act("kept"), inline("saga", "Effect.Boundary", act("charge"), post("note"), act("ship"))], "ship")
        self.partner.statuses.clear()
        self.hold("note")
        self.call("retry")
        wait_for(lambda: self.partner.counts["note"] == 2)
        self.partner.gates.clear()
        self.crash_and_restart()
        self.reaches("completed")
        self.assertEqual(self.partner.calls,
                         ["kept", "charge", "note", "ship", "undo-charge", "charge", "note", "note", "ship"])
        self.assertEqual((len(self.partner.keys["charge"]), self.scopes("--attention")), (2, []))

    def test_a_finally_that_the_failure_passed_makes_its_actions_anew(self):
        tell = act("tell", what="tell-${{ inputs.failed ? 'failed' : 'shipped' }}")
        telling = inline("telling", "Effect.Boundary", tell, extra=", inputs: { failed: !cel error != null }")
        self.fails([guarded(post("ship"), last=[telling])], "ship")
        self.retries_to("failed")
        self.partner.statuses.clear()
        self.retries_to("completed")
        self.assertEqual(self.partner.calls, ["ship", "tell-failed", "ship", "tell-failed", "ship", "tell-shipped"])

    def test_it_is_refused_while_a_rollback_is_partial(self):
        self.partner.statuses["undo-charge"] = 422
        self.fails([inline("saga", "Effect.Boundary", act("charge"), act("ship"))], "ship")
        self.assertIn("Runs.change", self.refusal())
        self.partner.statuses.clear()
        wait_for(lambda: self.scopes("--attention") == [])
        self.retries_to("completed")

    def test_it_is_refused_while_an_outcome_is_unknown(self):
        self.deploy([act("charge", "forGood")])
        self.start_until_held("charge")
        self.crash_and_restart()
        self.reaches("failed")
        self.assertIn("unknown", self.refusal())
        self.assertEqual(self.partner.calls, ["charge"])

    def test_it_is_refused_once_the_run_has_been_rolled_back(self):
        self.fails([act("charge"), post("ship")], "ship")
        self.roll_back(self.call("result")["effects"])
        self.assertIn("rolled back", self.refusal())

    def test_it_takes_the_mended_inputs_of_a_later_deploy(self):
        self.fails([post("first"), post("ship", "typo", ", retry: { attempts: 1, delay: 1ms }")], "typo")
        self.deploy([post("first"), post("ship", "right", ", retry: { attempts: 1, delay: 1ms }")])
        self.retries_to("completed")
        self.assertEqual(self.partner.calls, ["first", "typo", "typo", "right"])

    def test_a_run_that_a_deploy_met_while_it_was_failing_keeps_the_steps_that_its_retry_needs(self):
        def steps(*first):
            return [guarded(inline("rest", "Run.Sequence", *first, post("a"), post("b")), last=[post("tidy")])]
        self.partner.statuses["b"] = 422
        self.deploy(steps())
        self.start_until_held("tidy")
        self.deploy(steps(post("added")))
        self.reaches("failed")
        self.partner.statuses.clear()
        self.retries_to("completed")
        self.assertEqual(self.partner.calls, ["a", "b", "tidy", "tidy", "b", "tidy"])

    def test_a_change_that_was_in_doubt_is_not_made_again_under_another_name(self):
        self.hold("charge")
        self.deploy([act("charge")[:-1] + ", timeout: 500 }", post("ship")])
        self.call("start")
        self.reaches("failed")
        wait_for(lambda: self.scopes("--attention") == [])
        self.partner.gates.pop("charge").set()
        self.deploy([act("bill", what="charge"), post("ship")])
        self.retries_to("completed")
        self.assertEqual(self.partner.calls, ["charge", "ship"])

    def test_a_change_that_was_made_before_its_step_failed_is_not_made_again_under_another_name(self):
        def release(name, result):
            self.deploy([act(name, "pay", "charge"), post("ship")], PAYMENT % result)
        release("charge", "result.id")
        self.call("start")
        self.reaches("failed")
        release("bill", "result")
        self.retries_to("failed")
        release("charge", "result")
        self.retries_to("completed")
        self.assertEqual(self.partner.calls, ["charge", "ship"])

    def test_a_wait_that_timed_out_waits_anew(self):
        self.deploy(["{ name: paid, invoke: !ref signal, inputs: { token: paid, timeout: 10ms } }"])
        self.call("start")
        self.reaches("failed")
        self.deploy([wait("paid")])
        self.retries_to("parked")
        self.assertTrue(self.call("deliver", token="paid")["delivered"])
        self.reaches("completed")

    def test_the_items_that_a_failure_interrupted_go_on_and_their_boundaries_start_again(self):
        saga = inline("saga", "Effect.Boundary", act("charge", what="charge-${{ inputs.item }}"),
                      wait("go", "${{ inputs.item }}"), post("ship", "ship-${{ inputs.item }}"),
                      extra=", inputs: { item: !cel item }")
        self.partner.statuses["ship-b"] = 422
        self.deploy([inline("all", "Run.Iteration", saga, fields=", collection: [a, b, c]")])
        self.park()
        for token in "ab":
            self.call("deliver", token=token)
            self.has_called(f"ship-{token}")
        self.reaches("failed")
        self.partner.statuses.clear()
        self.partner.calls.clear()
        self.retries_to("parked")
        for token in "bc":
            self.assertTrue(self.call("deliver", token=token)["delivered"])
        self.reaches("completed")
        self.assertCountEqual(self.partner.calls, ["charge-b", "charge-c", "ship-b", "ship-c"])


class RetryOnPostgres(Retry):
    postgres = True


if __name__ == "__main__":
    unittest.main()

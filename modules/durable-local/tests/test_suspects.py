"""A failure that a deploy may have caused sends a run back to its earlier steps, or holds it."""
import json
import unittest

from ebb_durable import DurableTest, act, guarded, inline, post, wait
from ebb_support import wait_for

APPROVAL = wait("approval", "${{ inputs.run }}")
GREET = post("greet", "${{ inputs.language }}")
COUPON = "{ name: coupon, value: !cel inputs.coupon }"
READS_LANGUAGE = {'url: "/${{ inputs.what }}" }\n  output': 'url: "/${{ inputs.language }}" }\n  output'}
MAILER = """
    kind: Telo.Definition
    metadata: { name: Mail }
    capability: Telo.Invocable
    schema: { type: object }
    resources:
      - kind: Client.Request
        metadata: { name: request }
        client: { kind: Client.Client, baseUrl: !cel variables.partner }
        inputs: { method: POST, url: /mail }
    invoke: request
    result: { id: !cel result.headers.id }
    ---
    { kind: Self.Mail, metadata: { name: mailer } }
"""


def paid(*after, before=(), fields=""):
    steps = [*before, act("charge"), APPROVAL, *after]
    return [inline("paid", "Effect.Boundary", *steps, fields=fields, extra=", inputs: !cel inputs")]


def action_with(field):
    return {"name: change }\n": f"name: change }}\n{field}\n"}


class Suspects(DurableTest):
    def deliver(self, token="r"):
        wait_for(lambda: self.call("deliver", token=token)["delivered"])

    def wakes_between(self, before, after, edits=None, resources=""):
        self.deploy(before, resources)
        self.park()
        self.edits = edits or self.edits
        self.deploy(after, resources)
        self.deliver()

    def ends(self, status, *calls):
        self.reaches(status)
        self.assertEqual((self.partner.calls, self.scopes("--attention")), (list(calls), []))

    def is_held(self, phrase, *calls):
        self.assertIn(phrase, self.reaches("held")["reason"])
        self.assertEqual(self.partner.calls, list(calls))

    def test_todays_steps_that_read_what_the_run_never_recorded_do_not_fail_it(self):
        self.deploy(paid(post("old")))
        self.park("at-once", "later", "outputs")
        self.partner.calls.clear()
        self.deploy(paid(GREET))
        self.deliver("at-once")
        self.reaches("completed", "at-once")
        for run, release in [("later", paid(post("new"), GREET)),
                             ("outputs", paid(post("new"), fields=", outputs: { to: !cel inputs.language }"))]:
            self.deploy(release)
            self.deliver(run)
            self.assertIn("language", self.reaches("held", run)["reason"])
        self.deploy(paid(post("new"), post("greet", "${{ inputs.?language.orValue('en') }}")))
        for run in "later", "outputs":
            self.reaches("completed", run)
        self.assertEqual(self.partner.calls, ["old", "new", "new", "en", "en"])

    def test_an_expression_that_fails_on_either_steps_holds_the_run_until_it_is_resumed(self):
        self.wakes_between(paid(GREET), paid(GREET, post("added")))
        self.is_held("language", "charge")
        shown = self.ebb("runs", "show", "r", "--json", "--journal", self.journal, env=self.env)
        self.assertEqual(json.loads(shown.stdout)["waits"], [])
        self.call("resume")
        self.ends("failed", "charge", "undo-charge")

    def test_without_a_deploy_the_same_expression_fails_the_run(self):
        self.wakes_between(paid(GREET), paid(GREET))
        self.ends("failed", "charge", "undo-charge")

    def test_own_steps_that_todays_action_refuses(self):
        self.wakes_between(paid(act("ship")), [post("other")],
                           action_with("inputType: { type: object, required: [address] }"))
        self.is_held("address", "charge")

    def test_own_steps_that_lack_what_todays_action_reads_go_on_once_that_is_mended(self):
        self.wakes_between(paid(act("ship")), [post("other")], READS_LANGUAGE)
        self.is_held("language", "charge")
        self.edits = {}
        self.crash_and_restart()
        self.ends("completed", "charge", "ship")

    def test_an_actions_resource_that_reads_what_the_run_lacks(self):
        self.edits = action_with("resource: { type: order, id: !cel inputs.what }")
        self.wakes_between(paid(), paid("{ name: credit, invoke: !ref change, inputs: !cel inputs }"))
        self.ends("completed", "charge")

    def test_inputs_that_were_refused_may_be_mended(self):
        def ship(what):
            return '{ name: ship, invoke: !ref change, inputs: { what: !cel "%s" } }' % what
        self.edits = action_with("inputType: { type: object, properties: { what: { type: string } } }")
        self.wakes_between(paid(), paid(post("new"), ship("inputs.?carrier.orValue(null)")))
        self.is_held("what", "charge", "new")
        self.deploy(paid(post("new"), ship("inputs.?carrier.orValue('ship')")))
        self.ends("completed", "charge", "new", "ship")

    def test_a_failure_that_was_handled_earlier_does_not_clear_a_new_one(self):
        handled = [guarded(COUPON, catch=["{ name: none, value: 0 }"])]
        self.wakes_between(paid(post("old"), before=handled), paid(GREET, before=handled))
        self.ends("completed", "charge", "old")

    def test_a_failure_from_before_the_deploy_takes_its_course(self):
        def steps(*more):
            failing = guarded(act("charge"), COUPON, last=[APPROVAL])
            return [inline("paid", "Effect.Boundary", failing, extra=", inputs: !cel inputs"), *more]
        self.wakes_between(steps(), steps(post("added")))
        self.ends("failed", "charge", "undo-charge")

    def test_a_call_that_has_had_its_answer_is_not_held_to_be_made_again(self):
        mail = "{ name: mail, invoke: !ref mailer }"
        self.wakes_between(paid(mail), paid(mail, post("added")), resources=MAILER)
        self.ends("failed", "charge", "mail", "undo-charge")

    def test_a_siblings_answer_is_kept(self):
        def steps(*more):
            mail, items = post("mail", "${{ item }}"), ", collection: [a, b], concurrency: 2"
            return [APPROVAL, inline("each", "Run.Iteration", mail, *more, fields=items)]
        self.hold("a")
        self.hold("b")
        self.wakes_between(steps(), steps(GREET))
        wait_for(lambda: len(self.partner.calls) == 2)
        self.partner.gates["a"].set()
        wait_for(lambda: self.query("SELECT path FROM {p}entries WHERE path = 'steps/each/items/0/mail'"))
        self.partner.gates["b"].set()
        self.reaches("completed")
        self.assertEqual(sorted(self.partner.calls), ["a", "b"])

    def cancels_between(self, before, after):
        def steps(last):
            return [guarded(guarded(APPROVAL, last=last), last=[post("outer")])]
        self.deploy(steps(before))
        self.park()
        self.deploy(steps(after))
        self.call("cancel")
        wait_for(lambda: self.query("SELECT status FROM {p}runs") == [["cancelled"]])

    def test_a_cancelled_run_goes_back_to_its_own_finally(self):
        self.cancels_between([post("release")], [GREET])
        self.ends("cancelled", "release", "outer")

    def test_a_cancelled_run_that_cannot_go_back_is_not_held(self):
        self.cancels_between([post("release")], [post("new"), GREET])
        self.ends("cancelled", "new", "outer")

    def test_a_release_that_was_rolled_back_is_no_way_back(self):
        self.wakes_between(paid(wait("next"), GREET), paid(wait("next"), act("withdrawn")))
        wait_for(lambda: self.query("SELECT token FROM {p}waits WHERE token = 'next'"))
        self.deploy(paid(wait("next"), GREET))
        self.deliver("next")
        self.is_held("language", "charge")


class SuspectsOnPostgres(Suspects):
    postgres = True


if __name__ == "__main__":
    unittest.main()

"""Today's steps reuse what a run has recorded only where its own steps made that in the same way."""
import json
import unittest

from ebb_durable import DurableTest, act, guarded, inline, post, wait
from ebb_support import wait_for

OK = wait("ok")
ID = ", inputs: { id: !cel inputs.run }"
ID_AND_LANGUAGE = ", inputs: { id: !cel inputs.run, lang: en }"
SECRET_SWITCH = ("{ name: s, switch: !cel secrets.key, cases: { a: [{ name: x, value: 1 }] }, "
                 "default: [{ name: y, value: 1 }] }")
MAIL = "{ name: mail, invoke: !ref mailer }"
MAILER = ("{ kind: Client.Request, metadata: { name: mailer }, inputs: { method: POST, url: /mail }, "
          "client: { kind: Client.Client, baseUrl: !cel variables.partner } }")
OLD_ACTION = """
    kind: Effect.Action
    metadata: { name: oldChange }
    id: Runs.change
    execute:
      invoke: !ref send
      inputs: { method: POST, url: "/old-${{ inputs.what }}" }
      output: 0
      verify:
        invoke: !ref send
        inputs: { url: "/seen/${{ inputs.what }}" }
        succeeded: !cel "result.status == 200"
        failed: !cel "result.status == 404"
        output: 0
        after: 1s
    recover: { invoke: !ref send, inputs: { method: POST, url: "/old-undo-${{ inputs.what }}" } }
"""
PAY = "{ name: c, invoke: !ref pay }"


def paid(*steps, **more):
    return inline("paid", "Effect.Boundary", *steps, **more)


def value(name, text):
    return f"{{ name: {name}, value: {text} }}"


def template(kind, name):
    """The resource `pay`, which hands its calls to one that charges and waits."""
    return f"""
        kind: Telo.Definition
        metadata: {{ name: Pay }}
        capability: Telo.Invocable
        schema: {{ type: object }}
        resources: [{{ kind: {kind}, metadata: {{ name: {name} }}, steps: [{act("charge")}, {OK}] }}]
        invoke: {name}
        ---
        {{ kind: Self.Pay, metadata: {{ name: pay }} }}
    """


class FitTest(DurableTest):
    def outlook(self):
        checked = self.ebb("runs", "check", "--json", "--app", self.folder / self.deployed[2],
                           env={**self.env, "PORT": "1"})
        self.assertEqual(checked.returncode, 0, checked.stdout + checked.stderr)
        group, = json.loads(checked.stdout)["runs"]
        return group["outlook"], group["reason"]

    def has_own_steps(self, *phrases):
        outlook, reason = self.outlook()
        self.assertEqual(outlook, "own_steps", reason)
        for phrase in phrases:
            self.assertIn(phrase, reason)

    def ends_with(self, *calls):
        self.reaches("completed")
        self.assertEqual(self.partner.calls, list(calls))
        self.assertEqual((self.scopes("--attention"), self.scopes("--status", "open")), ([], []))

    def goes_on_to(self, *calls):
        self.assertTrue(self.call("deliver", token="ok")["delivered"])
        self.ends_with(*calls)

    def park_between(self, before, after, resources=("", "")):
        self.deploy(before, resources[0])
        self.park()
        self.deploy(after, resources[1], path="moved/telo.yaml")


class RecordedData(FitTest):
    def test_an_input_added_to_the_boundary_in_hand(self):
        self.park_between([paid(act("charge"), OK, extra=ID)],
                          [paid(act("charge"), OK, post("mail", "${{ inputs.lang }}"), extra=ID_AND_LANGUAGE)])
        self.has_own_steps("steps/paid", "`inputs`")
        self.goes_on_to("charge")

    def test_a_type_tightened_on_the_sequence_in_hand(self):
        def steps(required):
            fields = ", inputType: { type: object, required: [%s], properties: { id: {}, lang: {} } }" % required
            return [inline("work", "Run.Sequence", act("charge"), OK, fields=fields, extra=", inputs: !cel inputs")]
        self.park_between(steps("run"), steps("run, lang"))
        self.has_own_steps("steps/work", "`inputType`")
        self.goes_on_to("charge")

    def test_a_step_added_deep_inside_a_finished_sequence(self):
        def prepare(*steps):
            return inline("prep", "Run.Sequence", inline("in", "Run.Sequence", *steps))
        reads_tax = post("mail", "${{ steps.prep.result['in'].result.tax.result.status }}")
        self.park_between([paid(prepare(post("quote")), act("charge"), OK)],
                          [paid(prepare(post("quote"), post("tax")), act("charge"), OK, reads_tax)])
        self.has_own_steps("steps/paid/prep", "steps inside")
        self.goes_on_to("quote", "charge")

    def test_a_passed_step_whose_inputs_are_computed_again_for_their_secret(self):
        self.park_between([paid(act("charge"), post("signed", "${{ secrets.key }}"), OK)],
                          [paid(act("charge"), post("signed", "${{ secrets.key }}-${{ inputs.lang }}"), OK)])
        self.has_own_steps("steps/paid/signed", "secret")
        self.goes_on_to("charge", "open-sesame")
        stored = self.query("SELECT hex(fingerprint) FROM versions")
        self.assertEqual([b"open-sesame" in bytes.fromhex(row) for row, in stored], [False, False])

    def test_a_passed_value(self):
        self.park_between([value("v", "{ a: 1 }"), OK],
                          [value("v", "{ a: 1, b: 2 }"), OK, post("mail", "${{ steps.v.result.b }}")])
        self.has_own_steps("`value` of steps/v")
        self.goes_on_to()

    def test_a_step_moved_out_of_an_iteration_that_has_finished_items(self):
        def each(name, *steps):
            return inline(name, "Run.Iteration", *steps, fields=", collection: [a, b, c]")
        gate = inline("gate", "Run.Sequence", OK, extra=", when: !cel \"item == 'b'\"")
        pay = act("pay", what="${{ item }}")
        self.park_between([each("each", gate, pay)], [each("each", gate), each("then", pay)])
        self.has_own_steps("steps inside steps/each")
        self.goes_on_to("a", "c", "b")

    def test_the_workflows_inputs(self):
        self.give_workflow("inputs: { id: !cel inputs.run }")
        self.deploy([OK, post("ship")])
        self.park()
        self.give_workflow("inputs: { id: !cel inputs.run, lang: en }")
        self.deploy([OK, post("ship", "${{ inputs.lang }}")])
        self.has_own_steps("the workflow's `inputs`")
        self.goes_on_to("ship")

    def test_an_event_is_held_to_the_type_that_it_was_awaited_with(self):
        steps = [paid(act("charge"), OK, post("ship"))]
        self.deploy(steps)
        self.park()
        self.edits = {'token: !cel "inputs.token"\n':
                      'token: !cel "inputs.token"\noutputType: { type: object, required: [by] }\n'}
        self.deploy(steps)
        self.has_own_steps("steps/paid/ok", "`outputType`")
        self.goes_on_to("charge", "ship")


class NamesInTheLedger(FitTest):
    def cut_short_between(self, before, after, resources=("", "")):
        self.deploy(before, resources[0])
        self.start_until_held("charge")
        self.deploy(after, resources[1])

    def test_a_boundary_renamed_inside_a_template(self):
        steps = [PAY, post("ship")]
        self.park_between(steps, steps, (template("Effect.Boundary", "body"), template("Effect.Boundary", "saga")))
        self.has_own_steps("steps/c", "Effect.Boundary 'body'", "Effect.Boundary 'saga'")
        self.goes_on_to("charge", "ship")

    def test_a_boundary_made_a_sequence_inside_a_template(self):
        steps = [PAY, post("ship")]
        self.park_between(steps, steps, (template("Effect.Boundary", "body"), template("Run.Sequence", "body")))
        self.has_own_steps("steps/c", "Run.Sequence 'body'")
        self.goes_on_to("charge", "ship")

    def test_a_boundary_renamed_under_a_run_that_began_in_format_1(self):
        def release(name):
            return ([value("v", "{}"), f"{{ name: paid, invoke: !ref {name} }}", post("ship")],
                    f"{{ kind: Effect.Boundary, metadata: {{ name: {name} }}, steps: [{act('charge')}, {OK}] }}")
        self.deploy(*release("body"))
        self.park()
        self.app.kill()
        # In format 1 a step's inputs are recorded as a value is, without `calls`.
        self.query("UPDATE entries SET entry = (SELECT entry FROM entries WHERE path = 'steps/v/value') "
                   "WHERE path = 'steps/paid/inputs'")
        self.query("UPDATE runs SET version = NULL, due_at = 1")
        self.crash_and_restart()
        wait_for(lambda: self.query("SELECT status FROM runs WHERE version IS NOT NULL") == [["parked"]])
        self.deploy(*release("saga"))
        self.has_own_steps("steps/paid", "'body'", "'saga'")
        self.goes_on_to("charge", "ship")

    def test_another_id_for_the_action_in_hand(self):
        self.deploy([act("charge")])
        self.start_until_held("charge")
        self.edits = {"metadata: { name: change }\n": "metadata: { name: change }\nid: pay\n"}
        self.deploy([act("charge")], OLD_ACTION)
        self.ends_with("charge")

    def test_another_value_for_the_computed_id_of_the_action_in_hand(self):
        self.edits = {"variables: { ": "variables: { action: { env: ACTION, type: string }, ",
                      "metadata: { name: change }\n": "metadata: { name: change }\nid: !cel variables.action\n"}
        self.env["ACTION"] = "Runs.change"
        self.deploy([act("charge")])
        self.start_until_held("charge")
        self.env["ACTION"] = "pay"
        self.deploy([act("charge")], OLD_ACTION)
        self.ends_with("charge")

    def test_another_action_inside_the_lease_in_hand(self):
        lease = ("{ kind: Lease.Critical, metadata: { name: one }, ttl: 1m, invoke: !ref %s, "
                 "store: { kind: KvSql.Store, connection: { kind: SQLite.Connection, file: %s } } }")
        steps = ["{ name: c, invoke: !ref one, inputs: { key: k, inputs: { what: charge } } }"]
        self.cut_short_between(steps, steps, [lease % (to, self.folder / "kv.db") for to in ("change", "forGood")])
        self.ends_with("charge")

    def test_another_action_in_hand_after_a_switch_on_a_secret(self):
        self.cut_short_between([SECRET_SWITCH, act("charge")], [SECRET_SWITCH, act("charge", "forGood")])
        self.ends_with("charge")

    def test_another_action_in_hand_in_a_workflow_that_a_template_declares(self):
        def saga(action):
            return f"""
                kind: Telo.Definition
                metadata: {{ name: Saga }}
                capability: Telo.Invocable
                schema:
                  type: object
                  properties: {{ work: {{ x-telo-ref: {{ kind: Telo.Executable, use: call }} }} }}
                resources:
                  - {{ kind: Local.Workflow, metadata: {{ name: inner }}, journal: !ref journal,
                      runId: !cel inputs.run, steps: [{{ name: it, invoke: !cel self.work }}] }}
                invoke: inner
                ---
                {{ kind: Self.Saga, metadata: {{ name: saga }}, work: !ref body }}
                ---
                {{ kind: Run.Sequence, metadata: {{ name: body }}, steps: [{act("charge", action)}] }}
            """
        self.operations = {**self.operations, "start": "!ref saga"}
        self.cut_short_between([OK], [OK], (saga("change"), saga("forGood")))
        wait_for(lambda: self.call("start").get("status") == "completed")
        self.ends_with("charge")


class StillFits(FitTest):
    def fits(self):
        self.assertEqual(self.outlook(), ("goes_on", ""))

    def test_anything_after_the_step_in_hand(self):
        def steps(release):
            last = [post("inner", f"inner{release}"), *([value("v", 1)] if release == 2 else [])]
            work = inline("work", "Run.Sequence", OK, *last, fields=f", outputs: {{ n: {release} }}")
            return [paid(act("charge"), work, post("outer", "outer${{ steps.work.result.n }}"), extra=ID),
                    post(f"ship{release}")]
        self.park_between(steps(1), steps(2))
        self.fits()
        self.goes_on_to("charge", "inner2", "outer2", "ship2")

    def test_what_only_chose_the_way_or_went_into_a_finished_call(self):
        def steps(n):
            quote = post("quote", f"quote{n}", extra=f", when: !cel '{n} > 0', retry: {{ attempts: {n} }}")
            return [f"{{ name: i, if: !cel '{n} > 0', then: [{act('charge', what=f'charge{n}')}] }}",
                    inline("prep", "Run.Sequence", quote, extra=f", timeout: {n}0000"),
                    inline("work", "Run.Sequence", OK, extra=f", timeout: {n}00000, retry: {{ attempts: {n} }}"),
                    post("ship", f"ship{n}")]
        self.park_between(steps(1), steps(2))
        self.fits()
        self.goes_on_to("charge1", "quote1", "ship2")

    def test_the_implementation_of_an_action_in_hand_and_of_a_request(self):
        self.deploy([MAIL, act("charge"), act("ship")], MAILER)
        self.start_until_held("charge")
        self.edits = {'url: "/${{ inputs.what }}" }\n  output': 'url: "/v2-${{ inputs.what }}" }\n  output',
                      "metadata: { name: change }\n": "metadata: { name: change }\nid: Runs.change\nversion: 1\n"}
        self.deploy([MAIL, act("charge"), act("ship"), post("added")], MAILER.replace("/mail", "/post"))
        self.ends_with("mail", "charge", "v2-ship", "added")

    def test_a_later_step_removed_with_its_resource(self):
        self.park_between([paid(act("charge"), OK, MAIL)], [paid(act("charge"), OK)], (MAILER, ""))
        self.fits()
        self.goes_on_to("charge")

    def test_the_rest_of_a_turn_and_of_an_item(self):
        def steps(*more):
            each = inline("each", "Run.Iteration", OK, *more, fields=", collection: [a]")
            return [inline("turns", "Run.Loop", each, *more, fields=", maxIterations: 1")]
        self.park_between(steps(), steps(post("added")))
        self.fits()
        self.goes_on_to("added", "added")

    def test_a_retry_takes_the_mended_step(self):
        self.partner.statuses["wrong"] = 422
        self.deploy([guarded(inline("work", "Run.Sequence", post("quote"), post("ship", "wrong"), extra=ID),
                             last=[value("v", 1)])])
        self.call("start")
        self.reaches("failed")
        self.deploy([guarded(inline("work", "Run.Sequence", post("quote"), post("ship"), extra=ID),
                             last=[value("v", 1)])])
        self.call("retry")
        self.ends_with("quote", "wrong", "ship")


class WhichVersion(FitTest):
    def test_resume_does_not_hold_for_a_later_deploy(self):
        self.deploy([act("charge"), OK, MAIL], MAILER)
        self.park()
        self.call("resume")
        wait_for(lambda: self.query("SELECT path FROM entries WHERE path LIKE 'overridden/%'"))
        self.deploy([act("bill", what="charge"), OK])
        self.call("deliver", token="ok")
        self.assertIn("mailer", self.reaches("held")["reason"])
        self.assertEqual(self.partner.calls, ["charge"])

    def test_resume_holds_for_as_long_as_the_run_has_the_steps_that_it_was_given(self):
        self.deploy([MAIL, wait("first"), OK], MAILER)
        self.park()
        self.deploy([wait("first"), OK, post("ship")])
        self.reaches("held")
        self.call("resume")
        self.reaches("parked")
        self.deploy([wait("first"), post("check"), OK])
        self.call("deliver", token="first")
        wait_for(lambda: self.call("deliver", token="ok")["delivered"])
        self.ends_with("mail", "ship")

    def park_on_a_newer_release(self):
        """Returns the process of the older one, which is left alone with the run."""
        self.deploy([OK, post("ship")])
        wait_for(lambda: self.query("SELECT id FROM versions"))
        old, self.app = self.app, None
        self.deploy([OK, post("fraud"), post("ship")], path="new/telo.yaml")
        self.park()
        self.app.stop()
        return old

    def test_an_old_replica_leaves_a_run_its_newer_steps(self):
        self.app = self.park_on_a_newer_release()
        self.goes_on_to("fraud", "ship")

    def test_a_release_that_is_rolled_back_gives_a_run_its_older_steps(self):
        self.app = self.park_on_a_newer_release()
        self.deploy([OK, post("ship")])
        self.goes_on_to("ship")

    def test_own_steps_that_no_longer_compile_stop_no_start_up(self):
        def deploy(default, delay, *before):
            self.edits = {"variables: { ": "variables: { pause: { env: PAUSE, type: string, default: %s }, " % default}
            self.deploy([*before, post("a", extra=f', retry: {{ attempts: 1, delay: !cel "{delay}" }}'), OK])
        deploy("1s", "variables.pause")
        self.park()
        deploy("short", "variables.pause == 'short' ? '1s' : '9s'", post("check"))
        self.assertIn("cannot be set up", self.reaches("held")["reason"])
        deploy("short", "variables.pause == 'short' ? '1s' : '9s'")
        self.goes_on_to("a")


if __name__ == "__main__":
    unittest.main()

"""The order of undos, their conflicts, and the requests that would wait for themselves."""
import unittest

from ebb_changes import UNKNOWN, call, sequence
from ebb_support import wait_for
from ebb_undos import FAIL, UndoTest, action, post, reads, setter, step

PARTIAL = "EFFECT_ROLLBACK_PARTIAL"
DATABASE = "{ kind: SQLite.Connection, metadata: { name: db }, file: data.db }"
SQL = "{ kind: Sql.Command, metadata: { name: sql }, connection: !ref db }"


def statuses(error):
    return [unit["status"] for unit in error["data"]["units"]]


class Order(UndoTest):
    TWO_WRITES = [step("set", "{ text: one }", "first"), step("set", "{ text: two }", "second"), FAIL]

    def assert_last_restored_is_the_original(self, resource):
        self.open(self.TWO_WRITES, setter(resource), read=reads("original", "one"), restore=[409, 200])
        error = self.work()
        self.assertEqual(statuses(error), ["failed", "ambiguous"])
        self.assertIn(error["data"]["units"][0]["unitId"], error["data"]["units"][1]["error"]["message"])
        self.wait_until_calm()
        self.assertEqual([body["text"] for body in self.bodies("restore")], ["one", "one", "original"])

    def test_the_earlier_write_to_a_resource_waits_for_the_later(self):
        self.assert_last_restored_is_the_original("{ type: page, id: home }")

    def test_one_resource_of_a_list_is_enough(self):
        self.assert_last_restored_is_the_original("[{ type: draft, id: !cel inputs.text }, { type: page, id: 1 }]")

    def test_strict_order_binds_every_unit(self):
        self.open([step("a"), step("b"), FAIL], action("a"), action("b"), fields="order: strict", unb=[409, 200])
        self.work()
        self.wait_until_calm()
        self.assertEqual(self.partner.paths, ["a", "b", "unb", "unb", "una"])


class Conflicts(UndoTest):
    def test_the_worker_lists_a_conflict_and_force_overrides_it(self):
        maybe_fail = f"{{ name: maybe, if: !cel has(inputs.fail), then: [{FAIL}] }}"
        self.open([step("set"), maybe_fail], setter(undo="onConflict: list"), read=reads("original", "mine"),
                  restore=[(429, {"Retry-After": "2"}, b""), 200])
        self.work(text="mine", fail=True)
        theirs = self.work(text="theirs")["set"]["receipt"]["id"]
        scope = self.wait_for_a_person()
        self.assertIn("conflict", scope["attention"])
        self.assertIn(theirs, scope["reason"])
        self.assertIn("--force", self.show(scope["id"])["advice"][0]["commands"][0])

        roll_back = "rollback", scope["id"], "--app", self.manifest, "--reason", "ours wins"
        self.assertEqual(self.effects(*roll_back).returncode, 1)
        self.assertEqual(len(self.requests("restore")), 1)
        self.assertEqual(self.effects(*roll_back, "--force").returncode, 0)
        self.assertEqual(self.bodies("restore"), [{"text": "original"}] * 2)
        self.assertEqual(self.listed(), [])

    def test_an_undo_sees_its_resource_its_scope_and_the_rollbacks_conflict(self):
        seen = post("una", "{ resource: !cel resource, scope: !cel effect.scope, conflict: !cel effect.conflict }")
        self.open([step("a"), step("rollback", "{ conflict: force }")],
                  action("a", recover=seen, fields="resource: { type: page, id: 7 }"))
        scope = self.work()["rollback"]["result"]["scope"]
        self.assertEqual(self.bodies("una"), [{"resource": {"type": "page", "id": 7}, "scope": scope,
                                               "conflict": "force"}])


class Redirects(UndoTest):
    def test_a_redirected_undo_is_followed_within_its_origin_and_otherwise_not_done(self):
        delete = action("a", recover=post("una", method="DELETE"))
        elsewhere = self.start_partner()
        moves = [(status, {"Location": "/moved"}, b"") for status in (301, 307, 308)]
        self.open([step("a"), FAIL], delete, una=[*moves, (308, {"Location": elsewhere.url}, b"")])
        self.assertEqual([self.work()["code"] for _ in range(4)], ["FAILED", "FAILED", "FAILED", PARTIAL])
        self.assertEqual([request["method"] for request in self.requests("moved")], ["DELETE"] * 3)
        self.assertEqual(elsewhere.requests, [])
        self.assertEqual(len(self.listed()), 1)

    def test_no_other_3xx_than_302_and_303_counts_as_done(self):
        self.open([step("a"), FAIL], action("a"), una=[302, 303, 300, 304])
        self.assertEqual([self.work()["code"] for _ in range(4)], ["FAILED", "FAILED", PARTIAL, PARTIAL])


class InnerActions(UndoTest):
    def test_an_undo_whose_inner_action_was_made_is_not_sent_again(self):
        undo = sequence(step("refund", "{}"), call("POST", "notify"))
        self.open([step("a"), FAIL], action("refund"), action("a", recover=f"{{ invoke: {undo} }}"), notify=[409])
        self.work()
        self.assertIn("unknown_outcome", self.wait_for_a_person()["attention"])
        self.assertEqual(self.partner.paths, ["a", "refund", "notify"])

    def test_a_retry_does_not_make_an_inner_action_again(self):
        execute = f"{{ invoke: {sequence(step('charge', '{}'), call('GET', 'look'))}, retry: {{ attempts: 3 }} }}"
        self.open([step("a")], action("charge"), action("a", execute), look=[503, 200])
        self.assertEqual(self.work()["code"], "ERR_HTTP_STATUS")
        self.assertEqual(self.partner.paths, ["charge", "look", "uncharge"])


class Doubts(UndoTest):
    def test_a_stale_answer_is_refused_and_the_advice_names_the_attempt(self):
        self.open([step("a")], action("a", post("a", fields="idempotent: keyed")), a=[503, 200], una=[503])
        asked = self.work()["cause"]["data"]
        scope = self.wait_for_a_person()
        stale = self.effects("reconcile", asked["attempt"]["id"], "--outcome", "succeeded", "--reason", "it charged")
        self.assertEqual(stale.returncode, 1)
        self.assertIn("stale", stale.stderr)

        [advice] = self.show(scope["id"])["advice"]
        self.assertIn(f"reconcile {asked['receipt']['id']}-a1 ", advice["commands"][0])
        self.effects("reconcile", asked["receipt"]["id"], "--outcome", "succeeded", "--reason", "it refunded")
        self.assertEqual(self.listed(), [])

    def test_failed_is_stale_once_the_attempt_has_been_sent_again(self):
        self.open([step("a")], action("a", post("a", fields="idempotent: keyed")),
                  a=[503, (503, {"Retry-After": "60"}, b"")])
        asked = self.work()["cause"]["data"]["attempt"]["id"]
        wait_for(lambda: len(self.requests("a")) == 2 and "owner" not in self.listed()[0])
        stale = self.effects("reconcile", asked, "--outcome", "failed", "--reason", "no charge yet")
        self.assertIn("sent again", stale.stderr)
        [advice] = self.show(asked)["advice"]
        current = self.effects("reconcile", advice["attempt"], "--outcome", "failed", "--reason", "no charge")
        self.assertEqual(current.returncode, 0, current.stderr)
        self.assertEqual(self.listed(), [])

    def test_the_refusal_of_a_repeat_does_not_speak_for_a_call_that_it_did_not_reach(self):
        calls = sequence(call("GET", "look"), call("POST", "pay"))
        execute = f'{{ invoke: {calls}, idempotent: keyed, refused: !cel "error.data.status == 402" }}'
        self.open([step("a")], action("a", execute), look=[200, 402], pay=[503])
        self.work()
        self.assertIn("unknown_outcome", self.wait_for_a_person()["attention"])

    def test_a_doubt_has_both_its_details_and_its_receipt(self):
        unsure = sequence(f"{{ name: unsure, throw: {{ code: {UNKNOWN}, data: !cel inputs.data }} }}")
        self.open([step("a")], action("a", f"{{ invoke: {unsure}, inputs: !cel inputs }}"))
        for details, key in ({"provider": "acme"}, "provider"), ("acme", "details"):
            data = self.work(data=details)["cause"]["data"]
            self.assertEqual((data[key], data["receipt"]["effectId"]), ("acme", "a"))

    def test_a_change_that_needs_no_undo_pages_nobody(self):
        self.open([step("a"), FAIL], action("a", recover="{ unneeded: the hold lapses by itself }"), a=[200, 503])
        self.assertEqual([self.work()["code"] for _ in range(2)], ["FAILED", UNKNOWN])
        self.assertEqual(self.listed(), [])
        self.assertEqual(self.partner.paths, ["a", "a"])


class Refusals(UndoTest):
    def test_an_undo_cannot_roll_back_its_own_scope(self):
        self.open([step("a", "{ scope: !cel boundary.ref }"), FAIL],
                  action("a", recover="{ invoke: !ref rollback, inputs: !cel inputs }"))
        [unit] = self.work()["data"]["units"]
        self.assertEqual(unit["error"]["code"], "EFFECT_SCOPE_TERMINAL")
        self.assertIn("the undo of a", unit["error"]["message"])

    def test_a_rollback_inside_the_transaction_that_its_undo_needs_throws_and_the_worker_finishes_it(self):
        undo = f"""{{ invoke: {{ kind: Run.Sequence, steps: [{step("sql", "{ sql: CREATE TABLE undone (x) }")},
            {step("send", "{ method: POST, url: /una }")}] }} }}"""
        earlier = f"{{ kind: Effect.Scope, metadata: {{ name: earlier }}, steps: [{step('a')}], " \
                  "outputs: { ref: !cel boundary.ref } }"
        transaction = f"""{{ kind: Sql.Transaction, metadata: {{ name: cancel }}, connection: !ref db,
            inputs: !cel inputs, steps: {{ kind: Run.Sequence, steps: [
              {step("sql", "{ sql: CREATE TABLE cancelled (x) }")}, {step("rollback")}] }} }}"""
        catching = f"""{{ name: attempt, try: [{step("cancel", "{ scope: !cel steps.earlier.result.ref }")}],
            catch: [{{ name: caught, value: !cel error }}] }}"""
        self.open([step("earlier"), catching], DATABASE, SQL, action("a", recover=undo), earlier, transaction)
        error = self.work()["caught"]["result"]
        self.assertEqual(error["code"], "EFFECT_ZONE_VIOLATED")
        self.assertIn("'cancel'", error["message"])
        self.wait_until_calm()
        self.assertEqual(self.partner.paths, ["a", "una"])

    def test_an_action_under_with_is_refused_in_a_boundary_that_outlives_it(self):
        inner = f"{{ kind: Run.Sequence, metadata: {{ name: inner }}, with: [{action('a')}], steps: [{step('a')}] }}"
        self.open([step("inner"), FAIL], inner)
        self.assertEqual(self.work()["code"], "EFFECT_RECOVERY_REQUIRED")
        self.assertEqual(self.partner.paths, [])


if __name__ == "__main__":
    unittest.main()

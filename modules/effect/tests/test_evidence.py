"""What the calls of a change did decides between a failure and an unknown outcome."""
import unittest

from ebb_changes import (FAULT, HANG, REFUSED, STATUS, THROW, UNKNOWN, ChangeTest, attempt, call, sequence,
                         swallow)

PAY, SHIP, LOOK = call("POST", "pay"), call("POST", "ship"), call("GET", "look")
RETRY = "retry: { attempts: 2, initialDelay: 1 }"
BROKEN_CONTRACT = "outputType: { kind: Telo.JsonSchema, schema: { type: object, required: [id] } }"
DELAY = "{ name: pause, invoke: { kind: Timer.Delay }, inputs: { duration: 1m } }"


class Marks(ChangeTest):
    def test_whatever_fails_after_a_call_succeeded_leaves_the_outcome_unknown(self):
        self.assertEqual(self.code_of_change(PAY, body='outputs: { id: !cel "steps.pay.result.body.id" }'), UNKNOWN)
        self.assertEqual(self.code_of_change(PAY, body=BROKEN_CONTRACT), UNKNOWN)
        self.assertEqual(self.code_of_change(PAY, FAULT), UNKNOWN)
        self.assertEqual(self.code_of_change(PAY, SHIP, ship=[400]), UNKNOWN)
        self.assertEqual(self.code_of_change(PAY, LOOK, look=[404]), UNKNOWN)

    def test_reads_and_rejections_mark_nothing(self):
        for method in "GET", "HEAD", "OPTIONS":
            self.assertEqual(self.code_of_change(call(method, "look"), look=[503]), STATUS)
        hurried = call("GET", "look", target=self.request_with("timeout: 100"))
        self.assertEqual(self.code_of_change(hurried, look=[HANG]), "TIMEOUT")
        self.assertEqual(self.code_of_change(LOOK, body=BROKEN_CONTRACT), "ERR_OUTPUT_INVALID")
        self.assertEqual(self.code_of_change(swallow(PAY), LOOK, SHIP, pay=[409], ship=[400]), STATUS)

    def test_a_swallowed_doubt_counts_if_anything_fails_later(self):
        claimed = "{ name: unsure, throw: { code: EFFECT_OUTCOME_AMBIGUOUS } }"
        for doubtful in PAY, claimed:
            for later in THROW, SHIP:
                self.assertEqual(self.code_of_change(swallow(doubtful), later, pay=[503], ship=[400]), UNKNOWN)
        self.assertIsNone(self.code_of_change(swallow(PAY), pay=[503]))

    def test_the_authors_throw_is_a_plain_failure_unless_it_replaces_another_error(self):
        self.assertEqual(self.code_of_change(PAY, THROW), "MINE")
        for handler in "catch", "finally_":
            renamed = {handler: "{ name: rename, throw: { code: RENAMED } }"}
            self.assertEqual(self.code_of_change(attempt(SHIP, **renamed), ship=[400]), "RENAMED")
            self.assertEqual(self.code_of_change(PAY, attempt(THROW, **renamed)), "RENAMED")
            self.assertEqual(self.code_of_change(PAY, attempt(SHIP, **renamed), ship=[400]), UNKNOWN)
            self.assertEqual(self.code_of_change(attempt(SHIP, **renamed), ship=[503]), UNKNOWN)

    def test_parallel_items_share_their_marks(self):
        each = """{ name: each, invoke: { kind: Run.Iteration, collection: [pay, ship], concurrency: 2, steps: [
            { name: one, invoke: %s, inputs: { method: POST, url: "/${{ item }}" } }] } }"""
        each %= self.request_with("timeout: 300")
        for other, code in (200, UNKNOWN), (HANG, UNKNOWN), (400, STATUS):
            self.assertEqual(self.code_of_change(each, pay=[400], ship=[other]), code)

    def test_refused_clears_only_the_call_behind_the_error(self):
        by_status = 'refused: !cel "error.data.status == 503"'
        self.assertEqual(self.code_of_change(SHIP, change=by_status, ship=[503]), REFUSED)
        self.assertEqual(self.code_of_change(PAY, SHIP, change=by_status, ship=[503]), UNKNOWN)
        self.assertEqual(self.code_of_change(attempt(PAY, catch=SHIP), change=by_status, pay=[500], ship=[503]),
                         UNKNOWN)
        self.assertEqual(self.code_of_change(attempt(PAY, catch=SHIP), change="refused: !cel 'true'", pay=[500],
                                             ship=[400]), UNKNOWN)
        by_code = """refused: !cel "error.code == 'MINE'" """
        self.assertEqual(self.code_of_change(attempt(SHIP, catch=THROW), change=by_code, ship=[503]), REFUSED)
        self.assertEqual(self.code_of_change(swallow(SHIP), THROW, change=by_code, ship=[503]), UNKNOWN)
        self.assertEqual(self.code_of_change(PAY, attempt(SHIP, catch=THROW), change=by_code, ship=[503]), UNKNOWN)

    def test_starting_a_durable_run_is_a_change(self):
        resources = ["{ kind: Journal.Journal, metadata: { name: journal }, directory: journal }",
                     f"{{ kind: Local.Workflow, metadata: {{ name: run }}, journal: !ref journal, steps: [{SHIP}] }}"]
        self.assertEqual(self.code_of_change("{ name: start, invoke: !ref run }", FAULT, resources=resources), UNKNOWN)

    def test_an_inner_action_that_no_rollback_reaches_leaves_a_mark(self):
        action = f"{{ kind: Effect.Action, id: inner, execute: {{ invoke: {sequence(PAY)} }} }}"
        self.assertEqual(self.code_of_change(f"{{ name: inner, invoke: {action} }}", FAULT), UNKNOWN)

    def test_a_cache_entry_is_a_change_but_a_fill_is_not(self):
        store = "store: { kind: CacheMemory.Store }, ttl: 1m"
        entry = f"{{ name: put, invoke: {{ kind: Cache.Entry, {store} }}, inputs: {{ key: k, value: 1 }} }}"
        cached = f"{{ kind: Cache.View, {store}, invoke: {sequence(LOOK)} }}"
        view = f"{{ name: get, invoke: {cached}, inputs: {{ key: k }} }}"
        self.assertEqual(self.code_of_change(entry, FAULT), UNKNOWN)
        self.assertEqual(self.code_of_change(view, FAULT), "INTERNAL_ERROR")


class Retries(ChangeTest):
    def test_a_step_is_not_repeated_once_it_has_left_a_mark(self):
        for steps in (PAY, SHIP), (swallow(PAY), THROW):
            for answer in 200, 503:
                self.code_of_change(f"{{ name: both, invoke: {sequence(*steps)}, {RETRY} }}", pay=[answer], ship=[429])
                self.assertEqual(self.partner.paths.count("pay"), 1)

    def test_reads_and_rejections_are_repeated_whatever_came_before(self):
        for step in call("GET", "it", RETRY), call("GET", "it", target=self.request_with(RETRY)):
            self.assertIsNone(self.code_of_change(PAY, step, it=[503, 200]))
        self.assertIsNone(self.code_of_change(PAY, call("POST", "it", RETRY), it=[429, 200]))


class Timeouts(ChangeTest):
    def test_a_timeout_is_a_plain_failure_only_where_drivers_vouch_for_it(self):
        waiting = call("POST", "ship", "retry: { attempts: 1, initialDelay: 60000, jitter: none }")
        for steps, code in [((LOOK, PAY), "ERR_STEP_TIMEOUT"), ((waiting,), "ERR_STEP_TIMEOUT"),
                            ((PAY, LOOK), UNKNOWN), ((call("POST", "look"),), UNKNOWN), ((DELAY,), UNKNOWN),
                            ((attempt(DELAY, catch=THROW),), UNKNOWN)]:
            self.assertEqual(self.code_of_change(*steps, change="timeout: 500", look=[HANG], ship=[429]), code, steps)


class Finally(ChangeTest):
    def cut_short(self, *steps, **script):
        return self.error_of(f"{{ name: work, invoke: {sequence(*steps)}, timeout: 300 }}", **script).get("code")

    def test_it_runs_although_its_caller_is_cancelled_and_keeps_the_doubt(self):
        code = self.code_of_change(attempt(PAY, finally_=LOOK), change="timeout: 500", pay=[HANG])
        self.assertEqual((code, self.partner.paths), (UNKNOWN, ["pay", "look"]))
        self.assertEqual(self.cut_short(attempt(DELAY, finally_=f"{PAY}, {SHIP}"), LOOK), "ERR_STEP_TIMEOUT")
        self.assertEqual(self.partner.paths, ["pay", "ship"])

    def test_it_goes_on_when_the_cancellation_finds_it_running(self):
        self.cut_short(attempt(LOOK, finally_=f"{DELAY.replace('1m', '600ms')}, {PAY}"), SHIP)
        self.assertEqual(self.partner.paths, ["look", "pay"])

    def test_all_of_them_share_one_limit(self):
        inner = attempt(PAY, finally_=SHIP, name="inner")
        middle = attempt(DELAY, finally_=inner, name="middle")
        self.assertEqual(self.cut_short(attempt(middle, finally_=LOOK), pay=[HANG]), "ERR_STEP_TIMEOUT")
        self.assertEqual(self.partner.paths, ["pay"])

    def test_its_error_does_not_let_a_retry_repeat_an_unknown_action(self):
        action = f"{{ name: act, invoke: {{ kind: Effect.Action, id: pay, execute: {{ invoke: {sequence(PAY)} }} }} }}"
        self.error_of(f"{{ name: work, invoke: {sequence(attempt(action, finally_=THROW))}, {RETRY} }}", pay=[503])
        self.assertEqual(self.partner.paths, ["pay"])


if __name__ == "__main__":
    unittest.main()

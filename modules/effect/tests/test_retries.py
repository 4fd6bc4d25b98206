"""How the ledger calls a partner that is in trouble. bench/outage.py has the figures for a crowd."""
import time
import unittest

from ebb_changes import HANG
from ebb_postgres import fresh_database, psql
from ebb_support import wait_for
from ebb_undos import FAIL, UndoTest, action, post, step

KEYED = "idempotent: keyed"
RETRY = "retry: { attempts: 3, initialDelay: 1 }"
ATTEMPT = "{ attempt: !cel effect.attempt, key: !cel effect.idempotencyKey }"
REFUND = action("a", "{ invoke: { kind: Run.Value, value: 1 } }", post("${{ inputs.order }}", fields=KEYED))


def wait(seconds, status=429):
    return status, {"Retry-After": str(seconds)}, b""


def crowd(size):
    """A step that places that many orders, each of which fails in a boundary of its own."""
    order = f"{{ kind: Effect.Boundary, steps: [{step('a')}, {FAIL}] }}"
    detached = f"{{ kind: Run.Detach, invoke: {order} }}"
    return (f"{{ name: crowd, invoke: {{ kind: Run.Iteration, collection: {list(range(size))}, steps: [ "
            f"{{ name: order, invoke: {detached}, inputs: {{ order: crowd }} }}] }} }}")


class Retries(UndoTest):
    def gaps(self, path):
        times = [request["at"] for request in self.requests(path)]
        return [later - earlier for earlier, later in zip(times, times[1:])]

    def test_an_idempotent_change_that_gets_one_503_is_kept(self):
        self.open([step("a")], action("a", post("a", ATTEMPT, f"{KEYED}, {RETRY}")), a=[wait(1, 503), 200])
        self.assertIn("a", self.work())
        first, second = self.bodies("a")
        self.assertEqual(first, second)
        self.assertGreaterEqual(self.gaps("a")[0], 1)
        self.assertEqual(self.listed(), [])

    def test_the_attempt_rises_only_after_certain_failures_and_survives_a_restart(self):
        changes = post("a", ATTEMPT, f"{KEYED}, {RETRY}"), post("una", ATTEMPT, KEYED)
        self.open([step("a"), FAIL], action("a", *changes), a=[409, 503, 409, 200], una=[409, 409, HANG, 409, 200])
        self.work()
        wait_for(lambda: len(self.requests("una")) == 3)
        self.app.kill()
        self.serve(self.manifest, env=self.env)
        self.wait_until_calm()
        self.assertEqual([body["attempt"] for body in self.bodies("a")], [1, 2, 2, 2])
        self.assertEqual([body["attempt"] for body in self.bodies("una")], [1, 2, 3, 3, 3])
        self.assertEqual(len({body["key"] for body in self.bodies("una")}), 1)

    def test_the_worker_honours_retry_after_of_an_undo_a_repeat_and_a_verification(self):
        verify = """verify: { invoke: !ref send, inputs: { url: /look }, after: 1ms,
            succeeded: !cel "result.status == 200", failed: false }"""
        self.open([step("a"), step("b"), step("c")], action("a"), action("b", recover=post("unb", fields=KEYED)),
                  action("c", post("c", fields=verify)), c=[503], look=[wait(2), 200], una=[wait(2), 200],
                  unb=[wait(2, 503), 200])
        self.work()
        self.wait_until_calm()
        for path in "una", "unb", "look":
            [gap] = self.gaps(path)
            self.assertGreaterEqual(gap, 2, path)

    def test_an_outage_gets_at_most_50_retries_a_second_and_all_are_done_after_it(self):
        self.open([crowd(300)], REFUND, crowd=[429])
        self.work()
        wait_for(lambda: len(self.listed_crowd()) == 300)
        began, before = time.monotonic(), len(self.partner.requests)
        time.sleep(3)
        self.assertLess(len(self.partner.requests) - before, 50 * (time.monotonic() - began))
        self.partner.script["crowd"] = [200]
        self.wait_until_calm()

    def test_undos_that_hang_do_not_starve_another_of_the_same_action(self):
        either = f"{{ name: either, if: !cel has(inputs.order), then: [{step('a')}, {FAIL}], else: [{crowd(600)}] }}"
        self.open([either], REFUND, crowd=[429], healthy=[429, 200])
        self.work()
        wait_for(lambda: len(self.listed_crowd()) == 600)
        self.partner.script["crowd"] = [HANG]
        self.app.kill()
        self.app = self.serve(self.manifest, env=self.env)
        before = len(self.requests("crowd"))
        time.sleep(2)
        self.work(order="healthy")
        wait_for(lambda: len(self.requests("healthy")) == 2)
        self.assertLess(len(self.requests("crowd")) - before, 600)

    def test_retry_after_reaches_the_worker_through_an_inner_action(self):
        self.open([step("a"), FAIL], action("refund"), action("a", recover="{ invoke: !ref refund }"),
                  refund=[wait(2), 200])
        self.work()
        self.wait_until_calm()
        self.assertGreaterEqual(self.gaps("refund")[0], 2)

    def test_each_unit_of_a_large_scope_gets_its_turn(self):
        many = (f"{{ name: many, invoke: {{ kind: Run.Iteration, collection: {list(range(200))}, "
                f"steps: [{step('a', '{ order: crowd }')}] }} }}")
        self.open([step("a", "{ order: healthy }"), many, FAIL], REFUND, crowd=[409], healthy=[409, 200])
        self.work()
        wait_for(lambda: len(self.requests("healthy")) == 2)
        self.assertLess(len(self.requests("crowd")), 3 * 200)

    def test_an_undo_that_hung_goes_after_the_others_of_its_scope(self):
        hurried = post("unb", fields=f"timeout: 300, {KEYED}")
        self.open([step("a"), step("b"), FAIL], action("a"), action("b", recover=hurried), una=[409, 200],
                  unb=[HANG, 200])
        self.work()
        self.app.kill()
        time.sleep(1)  # both backoffs end
        self.serve(self.manifest, env=self.env)
        self.wait_until_calm()
        self.assertEqual(self.partner.paths, ["a", "b", "unb", "una", "una", "unb"])

    def listed_crowd(self):
        return self.effects("list", "--attention", "--limit", "1000").stdout.splitlines()[1:]


class LostTrees(UndoTest):
    def test_a_send_that_waits_for_a_pooled_connection_is_cancelled_when_its_tree_is_lost(self):
        ledger, data = self.enterContext(fresh_database()), self.enterContext(fresh_database())
        psql(data, "CREATE TABLE charges (x int); CREATE TABLE gate (x int)")
        self.env = {"EBB_LEDGER": ledger, "EBB_LEASE": "2s"}
        gate = 'DO $$ BEGIN WHILE NOT EXISTS (SELECT FROM gate) LOOP PERFORM pg_sleep(0.02); END LOOP; END $$'
        either = f"""{{ name: either, if: !cel has(inputs.hog), then: [{step("sql", f"{{ sql: '{gate}' }}")}],
            else: [{step("a")}] }}"""
        self.open([either], action("a", "{ invoke: !ref sql, inputs: { sql: INSERT INTO charges VALUES (1) } }"),
                  f"{{ kind: Postgres.Connection, metadata: {{ name: db }}, connectionString: '{data}', "
                  "pool: { max: 1 } }", "{ kind: Sql.Command, metadata: { name: sql }, connection: !ref db }")

        hog = self.in_background(hog=True)
        wait_for(lambda: psql(data, "SELECT 1 FROM pg_stat_activity WHERE query LIKE 'DO %'"))
        charge = self.in_background()
        wait_for(lambda: psql(ledger, "SELECT 1 FROM ebb_trees"))
        [[owner]] = psql(ledger, "SELECT id FROM ebb_owners")
        psql(ledger, f"SELECT ebb_remove_owner('{owner}')")
        wait_for(lambda: psql(ledger, "SELECT 1 FROM ebb_owners"), "it to notice, and join again")
        psql(data, "INSERT INTO gate VALUES (1)")
        hog.join()
        charge.join()
        self.assertEqual(psql(data, "SELECT count(*) FROM charges"), [["0"]])
        self.wait_until_calm()


if __name__ == "__main__":
    unittest.main()

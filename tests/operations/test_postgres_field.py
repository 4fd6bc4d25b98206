"""A ledger on PostgreSQL: beside a transaction, across a restart, and in an operator's hands."""
import contextlib
import unittest
import urllib.parse

from drills import move_to_own_cluster
from ebb_postgres import control_server, fresh_database, psql
from ebb_support import wait_for
from shop import SHOP, ShopTest

TRANSFER = """
    kind: Telo.Application
    metadata: { name: Bank, version: 1.0.0 }
    imports: { Effect: ebb:effect, Postgres: ebb:postgres, Run: ebb:run, Sql: ebb:sql }
    secrets:
      url: { env: EBB_LEDGER, type: string }
    targets: [!ref main]
    ---
    kind: Postgres.Connection
    metadata: { name: bank }
    connectionString: !cel "secrets.url"
    ---
    kind: Sql.Command
    metadata: { name: write }
    connection: !ref bank
    ---
    kind: Run.Sequence
    metadata: { name: overdraw }
    steps:
      - { name: debit, invoke: !ref write, inputs: { sql: "INSERT INTO debits VALUES (500)" } }
      - { name: refuse, throw: { code: OVERDRAWN, message: the account cannot cover it } }
    ---
    kind: Sql.Transaction
    metadata: { name: transaction }
    connection: !ref bank
    steps: !ref overdraw
    ---
    kind: Effect.Action
    metadata: { name: debit }
    id: account.debit
    execute: { invoke: !ref transaction }
    ---
    kind: Run.Sequence
    metadata: { name: main }
    steps:
      - { name: debit, invoke: !ref debit }
"""


class PostgresField(ShopTest):
    def new_ledger(self):
        stack = contextlib.ExitStack()
        self.addCleanup(stack.close)
        return stack.enter_context(fresh_database())

    def test_row_3_a_receipt_outlives_the_transaction_that_rolled_back(self):
        url = self.env["EBB_LEDGER"]
        psql(url, "CREATE TABLE debits (amount integer)")
        result = self.ebb("run", self.write("bank.yaml", TRANSFER), env=self.env)

        self.assertIn("OVERDRAWN", result.stderr)
        self.assertEqual(psql(url, "SELECT * FROM debits"), [])
        [scope] = self.effects_json("list")
        [receipt] = self.effects_json("show", scope["id"])["receipts"]
        self.assertEqual((receipt["effectId"], receipt["outcome"]), ("account.debit", "failed"))

    def test_row_12_the_worker_finishes_a_rollback_across_a_restart(self):
        orders = [f"order-{number}" for number in range(5)]
        killed = self.open_shop(EBB_LEASE="1s")
        self.order_and_stop_at("approve", killed, *orders)
        wait_for(lambda: all(self.is_charged(scope) for scope in self.effects_json("list")), "the receipts")
        killed.kill()

        refunds = self.partner.hold("refund")
        worker = self.open_shop()
        wait_for(lambda: self.partner.bodies("refund"), "the rollback to begin")
        control_server("stop", "-m", "immediate")
        try:
            refunds.set()
            wait_for(lambda: "unavailable" in worker.log, "the worker to report the outage")
        finally:
            control_server("start")

        self.wait_until_nothing_wants_attention()
        for order in orders:
            self.assertEqual(self.partner.names(order), ["reserve", "charge", "approve", "refund", "release"])
        self.partner.gates["approve"].set()
        self.assertIn("scope", self.order(worker, "afterwards"))

    def test_an_operator_repairs_a_scope_and_is_never_shown_the_password(self):
        url = self.env["EBB_LEDGER"]
        self.partner.statuses["charge"] = 500
        shop = self.open_shop()
        self.order(shop, "A-1")
        shop.stop()
        [scope] = [scope["id"] for scope in self.effects_json("list", "--resource", "order:A-1")]

        shown = self.effects_text("show", scope, "--ledger", url)
        refused = self.effects("show", "A-1", "--ledger", url).stderr
        self.assertIn("--ledger URL", shown)
        self.assertIn("***", refused)
        self.assertNotIn(urllib.parse.urlsplit(url).password, shown + refused)

        charge = self.effects_json("show", scope)["advice"][0]["subject"]
        self.effects_text("reconcile", charge, "--outcome", "succeeded", "--output", '{"id": "ch_9"}',
                          "--reason", "seen in the gateway")
        self.effects_text("rollback", scope, "--app", SHOP, "--reason", "no worker is running")
        self.assertEqual([body["charge"] for body in self.partner.bodies("refund")], ["ch_9"])
        self.assertEqual(self.effects_json("list", "--attention"), [])

    def is_charged(self, scope):
        receipts = self.effects_json("show", scope["id"])["receipts"]
        return [receipt["outcome"] for receipt in receipts] == ["succeeded", "succeeded"]


if __name__ == "__main__":
    move_to_own_cluster()
    unittest.main()

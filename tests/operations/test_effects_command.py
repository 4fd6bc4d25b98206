"""`ebb effects`, as an operator uses it on the ledger of a real application."""
import json
import os
import resource
import shlex
import sqlite3
import subprocess
import unittest
from contextlib import closing

from ebb_support import EBB, wait_for
from shop import SHOP, ShopTest

NO_SUCH_ID = "0" * 26


class OperatorTest(ShopTest):
    def kept_order(self, order="A-1"):
        """Return the ids of its scope and its charge. The shop is not left running."""
        shop = self.open_shop()
        placed = self.order(shop, order)
        shop.stop()
        return placed["scope"], placed["charge"]

    def order_with_unknown_charge(self):
        """Return the shop and the ids of the scope and the charge, once that is left to a person."""
        self.partner.statuses["charge"] = 500
        shop = self.open_shop()
        self.assertEqual(self.order(shop, "A-1"), {"code": "EFFECT_ROLLBACK_PARTIAL"})
        wait_for(lambda: "a person" in self.effects_json("list")[0]["reason"], "the worker to give up")
        [scope] = self.effects_json("list", "--attention")
        return shop, scope["id"], self.effects_json("show", scope["id"])["receipts"][1]["id"]

    def sql(self, statement, *parameters):
        with closing(sqlite3.connect(self.env["EBB_LEDGER"])) as db, db:
            return db.execute(statement, parameters).fetchall()

    def refuses(self, code, message, *arguments):
        result = self.effects(*arguments)
        self.assertEqual((result.returncode, result.stdout), (code, ""), result.stderr)
        self.assertIn(message, result.stderr)


class Reading(OperatorTest):
    def test_list_filters_and_pages_newest_first(self):
        shop = self.open_shop()
        kept = [self.order(shop, order)["scope"] for order in ("A-1", "urn:a:2", "A-3")]
        self.partner.statuses["approve"] = 403
        self.order(shop, "A-1")

        def ids(*arguments):
            return [scope["id"] for scope in self.effects_json("list", *arguments)]

        [undone] = ids("--status", "completed")
        self.assertEqual(ids(), [undone, *reversed(kept)])
        self.assertEqual(ids("--resource", "order:A-1"), [undone, kept[0]])
        self.assertEqual(ids("--resource", "order:urn:a:2"), [kept[1]])
        self.assertEqual(ids("--resource", "urn:a:2") + ids("--resource", "order: A-3"), kept[1:])
        self.assertEqual(ids("--namespace", "Shop", "--status", "closed", "--after", kept[2]), kept[1::-1])
        self.assertEqual(ids("--namespace", "Bank") + ids("--attention"), [])

        first_page = self.effects("list", "--limit", "2")
        first_column = [line.split()[0] for line in first_page.stdout.splitlines()]
        self.assertEqual(first_column, ["SCOPE", undone, kept[2]])
        self.assertIn(f"--after {kept[2]}", first_page.stderr)
        self.assertEqual(self.effects("list", "--limit", "4").stderr, "")

    def test_show_tells_the_story_and_hides_payloads_until_asked(self):
        scope, charge = self.kept_order()
        events = [(event["name"], event["event"]) for event in self.effects_json("show", scope)["timeline"]]
        self.assertEqual(events, [
            ("checkout", "opened"),
            ("stock.reserve", "execute_started"), ("stock.reserve", "execute_succeeded"),
            ("payment.charge", "execute_started"), ("payment.charge", "execute_succeeded"),
            ("checkout", "closed")])
        shown = self.effects_text("show", scope)
        self.assertRegex(shown, rf"{charge} +payment.charge@1 +succeeded +available")
        for form in ([], ["--json"]):
            self.assertNotIn("4242", self.effects_text("show", charge, *form))
            self.assertIn("4242", self.effects_text("show", charge, "--payloads", *form))

    def test_stored_text_cannot_drive_the_terminal(self):
        scope, _ = self.kept_order("{0}\x1b[2J\n\x9bé")
        self.assertIn(r"order:{0}\x1b[2J\x0a\x9bé", self.effects_text("show", scope))

    def test_a_killed_process_is_listed_at_once(self):
        shop = self.open_shop(EBB_LEASE="1h")
        self.order_and_stop_at("charge", shop, "A-1")
        self.assertEqual(self.effects_json("list", "--attention"), [])
        shop.kill()
        [scope] = self.effects_json("list", "--attention")
        self.assertEqual(scope["attention"], ["owner_lost"])
        self.assertIn("it is unknown whether payment.charge happened", self.effects_text("show", scope["id"]))

    def test_the_default_ledger_is_the_applications_own(self):
        self.env["EBB_LEDGER"] = ""
        app = self.write("shop/telo.yaml", SHOP.read_text())
        shop = self.serve(app, env={**self.env, "PORT": ""})
        scope = self.order(shop, "A-1")["scope"]
        self.refuses(1, "no ledger at '.ebb/ledger.db'", "list")
        plan = self.effects_text("rollback", scope, "--app", "shop", "--reason", "r", "--dry-run")
        self.assertIn("runnable", plan)
        self.folder = app.parent
        self.assertIn(scope, self.effects_text("list"))


class Repairing(OperatorTest):
    def test_a_dry_run_prints_the_plan_that_rollback_then_follows(self):
        scope, _ = self.kept_order()
        rollback = ("rollback", scope, "--app", SHOP, "--reason", "the customer cancelled")
        plan = self.effects_json(*rollback, "--dry-run")
        self.assertEqual([(step["effectId"], step["status"]) for step in plan],
                         [("payment.charge", "runnable"), ("stock.reserve", "runnable")])
        self.assertEqual(self.partner.names("A-1"), ["reserve", "charge", "approve"])

        result = self.effects_json(*rollback)
        self.assertEqual(result["status"], "completed")
        self.assertEqual([unit["unitId"] for unit in result["units"]], [step["unitId"] for step in plan])
        undone = self.effects_json("show", scope)
        self.assertEqual(self.effects_text(*rollback).count("already_recovered"), 2)
        self.assertEqual(self.effects_json("show", scope), undone, "a second rollback changes nothing")
        self.assertEqual(self.partner.names("A-1")[3:], ["refund", "release"])
        self.assertIn("the customer cancelled", self.effects_text("show", scope))

    def test_without_an_app_the_undos_are_left_to_a_worker(self):
        (scope, _), (_, charge) = self.kept_order("A-1"), self.kept_order("A-2")
        rollback = ("rollback", scope, "--reason", "the customer cancelled")
        self.assertEqual([step["status"] for step in self.effects_json(*rollback, "--dry-run")], ["runnable"] * 2)
        self.assertEqual(self.effects_json("list", "--attention"), [])
        self.assertIn("has none running", self.effects_text(*rollback))
        self.assertEqual(self.effects_json("recover", charge, "--reason", "goodwill", "--force"),
                         {"id": charge, "leftToWorker": True, "workers": 0})
        self.assertIn("Without `--app PATH`", self.effects_text("show", scope))

        self.open_shop()
        self.wait_until_nothing_wants_attention()
        self.assertEqual(self.partner.names("A-1")[3:], ["refund", "release"])
        self.assertEqual(self.partner.names("A-2")[3:], ["refund"])
        self.assertIn({"order": "A-2", "charge": "ch_1", "conflict": "force"}, self.partner.bodies("refund"))
        self.assertEqual(self.effects_json(*rollback)["status"], "completed")

    def test_recover_undoes_one_unit_and_passes_force_on(self):
        _, charge = self.kept_order()
        result = self.effects_json("recover", charge, "--app", SHOP, "--reason", "goodwill", "--force")
        self.assertEqual(result["status"], "recovered")
        self.assertEqual(self.partner.bodies("refund"),
                         [{"order": "A-1", "charge": "ch_1", "conflict": "force"}])
        self.assertEqual(self.partner.bodies("release"), [])

    def test_an_undo_that_fails_exits_1_and_is_listed_until_dismissed(self):
        scope, charge = self.kept_order()
        self.partner.statuses["refund"] = 409
        for subject in (("recover", charge), ("rollback", scope)):
            result = self.effects(*subject, "--app", SHOP, "--reason", "cancelled")
            self.assertEqual(result.returncode, 1)
            self.assertRegex(result.stdout, r"payment.charge +failed .*409")
        self.assertIn("payment.charge is not undone", self.effects_text("list", "--attention"))

        self.effects_text("dismiss", scope, "--reason", "refunded by bank transfer")
        [listed] = self.effects_json("list")
        self.assertEqual((listed["attention"], listed.get("dueAt")), ([], None))
        self.assertIn("refunded by bank transfer", self.effects_text("show", scope))

    def test_row_16_the_command_that_show_prints_repairs_the_scope(self):
        ledger = self.env["EBB_LEDGER"] = str(self.folder / "it's here.db")
        _, scope, _ = self.order_with_unknown_charge()
        shown = self.effects_text("show", scope, "--ledger", ledger)
        [advised] = [line for line in shown.splitlines() if "--outcome succeeded" in line]
        blanks = {"JSON": '{"id": 18446744073709551615}', "REASON": "seen in the gateway"}
        arguments = [blanks.get(word, word) for word in shlex.split(advised)[1:]]
        result = self.ebb(*arguments, env={"EBB_LEDGER": ""})
        self.assertEqual(result.returncode, 0, result.stderr)

        self.wait_until_nothing_wants_attention()
        self.assertEqual([body["charge"] for body in self.partner.bodies("refund")], [2 ** 64 - 1])
        self.assertIn("seen in the gateway", self.effects_text("show", scope))

    def test_an_output_needs_what_the_undo_reads_and_can_be_corrected_while_that_fails(self):
        _, scope, charge = self.order_with_unknown_charge()
        happened = ("reconcile", charge, "--outcome", "succeeded", "--reason", "seen")
        for output in ([], ["--output", '{"ID": "ch_0"}'], ["--output", '"ch_0"']):
            self.refuses(1, "the undo of payment.charge reads output.id", *happened, *output)
        self.partner.statuses["refund"] = 404
        self.effects_text(*happened, "--output", '{"id": "ch_0"}')
        wait_for(lambda: "its undo failed" in (shown := self.effects_text("show", scope)) and "--output JSON" in shown)
        self.assertEqual(self.effects(*happened).returncode, 1)
        self.assertEqual(self.effects("reconcile", charge, "--outcome", "failed", "--reason", "no").returncode, 1)

        self.effects_text(*happened, "--output", '{"id": "ch_9"}')
        del self.partner.statuses["refund"]
        self.wait_until_nothing_wants_attention()
        self.assertEqual(self.partner.bodies("refund")[-1]["charge"], "ch_9")
        self.assertEqual(self.effects(*happened, "--output", '{"id": "ch_10"}').returncode, 1)

    def test_dismissing_a_scope_that_wants_no_attention_succeeds_and_changes_nothing(self):
        self.order(self.open_shop(), "A-1")
        [scope] = self.effects_json("list", "--status", "closed")
        self.assertIn("Nothing was left", self.effects_text("dismiss", scope["id"], "--reason", "in case"))
        self.assertEqual(self.effects_json("dismiss", scope["id"], "--reason", "in case"),
                         {"id": scope["id"], "dismissed": True, "nothingLeft": True})
        self.assertEqual(self.effects_json("list"), [scope])

    def test_a_namespace_without_scopes_is_not_taken_for_all_clear(self):
        self.kept_order()
        self.assertIn('no scope in the namespace "Shpo"', self.effects("list", "--namespace", "Shpo").stderr)
        self.assertEqual(self.effects("list", "--attention", "--namespace", "Shop").stderr, "")

    def test_a_charge_reconciled_as_failed_is_not_refunded(self):
        _, _, charge = self.order_with_unknown_charge()
        receipt = self.effects_json("reconcile", charge, "--outcome", "failed", "--reason", "never arrived")
        self.assertEqual(receipt["outcome"], "failed")
        self.wait_until_nothing_wants_attention()
        self.assertEqual(self.partner.names("A-1"), ["reserve", "charge", "release"])


class BadInput(OperatorTest):
    def test_a_refused_command_changes_nothing(self):
        scope, charge = self.kept_order()
        other = self.write("other.yaml", SHOP.read_text().replace("name: Shop", "name: Bank"))
        plain = self.write("plain.yaml", "kind: Telo.Application\nmetadata: { name: Shop, version: 1.0.0 }\n")
        rows = self.sql("SELECT * FROM trees"), self.sql("SELECT * FROM entries")
        why, app = ("--reason", "because"), ("--app", SHOP)
        succeeded = ("--outcome", "succeeded", *why)

        for code, message, *arguments in [
            (1, f"no scope '{NO_SUCH_ID}'", "show", NO_SUCH_ID),
            (1, "no scope 'A-1'", "dismiss", "A-1", *why),
            (1, "no scope", "dismiss", charge, *why),
            (1, "no scope", "show", scope, "--namespace", "Bank"),
            (1, "no scope", "rollback", charge, *app, *why),
            (1, "no receipt", "recover", scope, *app, *why),
            (1, "no receipt", "recover", f"{charge}-a1", *app, *why),
            (1, "no receipt", "reconcile", f"{scope}-r99", *succeeded),
            (1, "nothing to reconcile", "reconcile", charge, *succeeded),
            (1, 'belongs to the application "Shop"', "rollback", scope, "--app", other, *why),
            (1, "does not import ebb:effect", "rollback", scope, "--app", plain, *why),
            (1, "absent.yaml", "rollback", scope, "--app", "absent.yaml", *why),
            (2, "--output", "reconcile", charge, *succeeded, "--output", "{id: 1}"),
            (2, "--output", "reconcile", charge, *succeeded, "--output", ""),
            (2, "goes only with", "reconcile", charge, "--outcome", "failed", "--output", "1", *why),
            (2, "--outcome", "reconcile", charge, "--outcome", "maybe", *why),
            (2, "--reason", "dismiss", scope),
            (2, "--reason must not be blank", "dismiss", scope, "--reason", " "),
            (2, "--app", "rollback", scope, "--app", "", *why),
            (2, "--status", "list", "--status", "done"),
            (2, "--limit", "list", "--limit", "0"),
            (2, "--after", "list", "--after", "2"),
        ]:
            with self.subTest(arguments=arguments):
                self.refuses(code, message, *arguments)
        self.assertEqual((self.sql("SELECT * FROM trees"), self.sql("SELECT * FROM entries")), rows)
        self.assertEqual(self.partner.names("A-1"), ["reserve", "charge", "approve"])

    def test_no_command_creates_a_ledger(self):
        for arguments in (["list"], ["show", NO_SUCH_ID], ["dismiss", NO_SUCH_ID, "--reason", "r"],
                          ["rollback", NO_SUCH_ID, "--app", SHOP, "--reason", "r"]):
            self.refuses(1, f"no ledger at '{self.env['EBB_LEDGER']}'", *arguments)
        self.refuses(1, "only inside the process", "list", "--ledger", "memory")
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_a_newer_format_and_another_file_are_refused_untouched(self):
        scope, _ = self.kept_order()
        self.sql("PRAGMA user_version = 3")
        newer, notes = self.folder / "ledger.db", self.write("notes", "hello")
        for path, message in ((newer, "format 3"), (notes, "not a ledger")):
            before = path.read_bytes()
            self.refuses(1, message, "dismiss", scope, "--reason", "r", "--ledger", path)
            self.assertEqual(path.read_bytes(), before)

    def test_a_full_disk_is_named(self):
        shop, _, charge = self.order_with_unknown_charge()
        shop.stop()
        rows = self.sql("SELECT * FROM entries")
        result = self.effects_with_file_limit(
            64 * 1024, "reconcile", charge, "--outcome", "succeeded", "--output", json.dumps({"id": "x" * 99_999}),
            "--reason", "r")
        self.assertEqual(result.returncode, 1, result.stderr)
        self.assertRegex(result.stderr, r"ledger.db.*disk")
        self.assertEqual(self.sql("SELECT * FROM entries"), rows)

    def effects_with_file_limit(self, size, *arguments):
        def limit_files():
            resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

        # Python ignores SIGXFSZ, so with its signals left as they are a write past the limit merely fails.
        return subprocess.run([EBB, "effects", *arguments], env={**os.environ, **self.env}, text=True,
                              capture_output=True, preexec_fn=limit_files, restore_signals=False)

    def test_a_corrupt_row_is_listed_and_stops_no_other_scope(self):
        killed = self.open_shop()
        self.order_and_stop_at("approve", killed, "damaged", "whole")
        wait_for(lambda: self.sql("SELECT count(*) FROM entries") == [(6,)], "the receipts")
        killed.kill()
        [damaged] = [scope["id"] for scope in self.effects_json("list", "--resource", "order:damaged")]
        self.sql("UPDATE entries SET records = x'0aff' WHERE tree = ? AND sequence = 2", damaged)

        self.open_shop()
        wait_for(lambda: [scope["attention"] for scope in self.effects_json("list", "--attention")]
                 == [["unreadable"]], "the worker")
        self.assertEqual(self.partner.names("whole")[3:], ["refund", "release"])
        self.refuses(1, "EFFECT_STORE_CORRUPT", "show", damaged)
        self.effects_text("dismiss", damaged, "--reason", "settled by hand")
        self.assertEqual(self.effects_json("list", "--attention"), [])


if __name__ == "__main__":
    unittest.main()

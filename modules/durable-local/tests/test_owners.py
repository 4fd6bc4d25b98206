"""A run and its receipts belong together: one ledger, one owner, and no silence when either is missing."""
import re
import shutil
import signal
import unittest

from ebb_durable import DurableTest, act, guarded, inline, post, wait
from ebb_support import wait_for

BOOKING = [inline("paid", "Effect.Boundary", act("charge"), wait("approval")), post("ship")]
LIBRARY_USER = """\
kind: Telo.Application
metadata: { name: %s }
variables:
  partner: { env: PARTNER, type: string }
  journal: { env: JOURNAL, type: string }
  port: { env: PORT, type: integer }
imports:
  Runs:
    source: ./library.yaml
    variables: { partner: !cel variables.partner, journal: !cel variables.journal, port: !cel variables.port }
targets: [!ref Runs.resumer, !ref Runs.server]
"""


def as_library(application):
    head = ("variables: { partner: { type: string }, journal: { type: string }, port: { type: integer } }\n"
            "exports: { resources: [resumer, server] }\n")
    library = re.sub(r"variables: .*?targets: [^\n]*\n", head, application, count=1, flags=re.DOTALL)
    return library.replace("Telo.Application", "Telo.Library").replace("ports.http", "variables.port")


class Owners(DurableTest):
    def refusal(self):
        done = self.ebb("run", self.folder / "app", env={**self.env, "PORT": "1"})
        self.assertEqual(done.returncode, 1, done.stderr)
        return done.stderr

    def copy_ledger(self, source, target):
        for suffix in "", "-wal", "-shm":
            (self.folder / f"{target}.db{suffix}").unlink(missing_ok=True)
            if (self.folder / f"{source}.db{suffix}").exists():
                shutil.copy(self.folder / f"{source}.db{suffix}", self.folder / f"{target}.db{suffix}")

    def test_a_second_ledger_is_refused_at_start_up_with_the_way_out(self):
        self.deploy(BOOKING)
        self.env["EBB_LEDGER"] = str(self.folder / "other.db")
        self.assertRegex(self.refusal(), r"ledger\.db.*other\.db.*EBB_LEDGER.*ebb runs rebind")

    def test_a_ledger_that_has_moved_is_the_same_ledger(self):
        self.deploy(BOOKING)
        self.park()
        self.app.stop()
        self.copy_ledger("ledger", "moved")
        self.env["EBB_LEDGER"] = str(self.folder / "moved.db")
        self.crash_and_restart()
        self.call("deliver", token="approval")
        self.reaches("completed")

    def test_a_temporary_ledger_never_binds_and_a_run_without_receipts_outlives_it(self):
        lasting, self.env["EBB_LEDGER"] = self.env["EBB_LEDGER"], "memory"
        self.deploy([post("first"), wait("go"), act("charge")])
        self.park()
        self.env["EBB_LEDGER"] = lasting
        self.crash_and_restart()
        self.call("deliver", token="go")
        self.reaches("completed")

    def test_a_run_whose_receipts_are_missing_is_held_until_they_are_back(self):
        self.deploy(BOOKING)
        self.park()
        lasting, self.env["EBB_LEDGER"] = self.env["EBB_LEDGER"], "memory"
        self.crash_and_restart()
        self.call("deliver", token="approval")
        self.assertIn("receipts are missing", self.reaches("held")["reason"])
        self.env["EBB_LEDGER"] = lasting
        self.crash_and_restart()
        self.reaches("completed")
        self.assertEqual(self.partner.calls, ["charge", "ship"])

    def test_an_action_cut_short_is_not_sent_again_when_its_receipt_is_missing(self):
        self.env["EBB_LEDGER"] = "memory"
        self.deploy(BOOKING)
        self.start_until_held("charge")
        self.crash_and_restart()
        self.reaches("held")
        self.assertEqual(self.partner.calls, ["charge"])

    def test_a_run_that_was_first_held_for_its_steps_still_misses_its_receipt(self):
        self.env["EBB_LEDGER"] = "memory"
        self.deploy(BOOKING)
        self.start_until_held("charge")
        self.app.kill()
        self.env["EBB_LEDGER"] = str(self.folder / "new.db")
        self.query("UPDATE {p}runs SET version = 'lost'")
        self.deploy([post("check"), *BOOKING])
        self.assertIn("does not fit", self.reaches("held")["reason"])
        self.query("UPDATE {p}runs SET due_at = 0")
        wait_for(lambda: self.query("SELECT count(*) FROM {p}runs WHERE due_at IS NULL AND claim IS NULL") == [["1"]])
        self.deploy(BOOKING)
        wait_for(lambda: "receipts are missing" in self.call("result").get("reason", ""))
        self.assertEqual(self.partner.calls, ["charge"])

    def test_a_ledger_restored_from_an_older_backup_holds_the_run_until_it_is_resumed(self):
        self.deploy([wait("go"), *BOOKING])
        self.park()
        self.app.stop()
        self.copy_ledger("ledger", "backup")
        self.crash_and_restart()
        self.call("deliver", token="go")
        self.has_called("charge")
        self.reaches("parked")
        self.app.stop()
        self.copy_ledger("backup", "ledger")
        self.crash_and_restart()
        self.call("deliver", token="approval")
        self.reaches("held")
        self.assertEqual([scope["attention"] for scope in self.scopes("--attention")], [["run_held"]])
        self.call("resume")
        self.reaches("completed")
        self.assertEqual(self.partner.calls, ["charge", "ship"])

    def test_an_open_boundary_whose_run_is_missing_is_listed(self):
        self.deploy(BOOKING)
        self.park()
        self.app.stop()
        self.query("DELETE FROM {p}runs")
        self.crash_and_restart()
        self.assertEqual(wait_for(lambda: self.scopes("--attention"))[0]["attention"], ["run_missing"])
        self.assertEqual(self.partner.calls, ["charge"])

    def test_a_renamed_application_lists_its_old_runs_and_leaves_their_undoing_to_the_old_name(self):
        self.deploy([guarded(*BOOKING, last=[post("release")])])
        self.park()
        self.edits = {"name: Runs }": "name: Shop }"}
        self.crash_and_restart()
        self.reaches("held")
        self.call("cancel")
        self.crash_and_restart()
        self.assertEqual([(scope["namespace"], scope["attention"]) for scope in self.scopes()],
                         [("Runs", ["run_held"])])
        self.edits = {}
        self.crash_and_restart()
        wait_for(lambda: self.scopes("--attention") == [] and "release" in self.partner.calls)
        self.assertEqual(self.partner.calls, ["charge", "undo-charge", "release"])

    def test_a_librarys_run_follows_a_renamed_application_unless_it_has_made_a_change(self):
        def deploy(name):
            return self.serve(self.write("app/telo.yaml", LIBRARY_USER % name), env=self.env)
        pay = f'{{ name: pay, if: !cel inputs.run == "paid", then: [{act("charge")}] }}'
        saga = inline("saga", "Effect.Boundary", pay, wait("go", "${{ inputs.run }}"), extra=", inputs: !cel inputs")
        library = self.manifest([saga]).read_text()
        self.write("app/library.yaml", as_library(library))
        self.app = deploy("Before")
        self.park("paid", "unpaid")
        self.app.kill()
        self.app = deploy("After")
        for run in "paid", "unpaid":
            self.call("deliver", token=run)
        self.reaches("completed", "unpaid")
        self.assertIn("another name", self.reaches("held", "paid")["reason"])
        self.call("cancel", "paid")
        wait_for(lambda: self.query("SELECT status FROM {p}runs WHERE held IS NOT NULL") == [["cancelling"]])
        listed = self.ebb("runs", "list", "--status", "held", "--journal", self.journal).stdout
        self.assertRegex(listed, "paid .* cancelled .* another name")
        self.assertEqual([scope["namespace"] for scope in self.scopes("--attention")], ["Before"])
        self.app.kill()
        self.app = deploy("Before")
        self.has_called("undo-charge")

    def test_a_run_that_began_without_effects_gets_a_scope_when_they_are_imported(self):
        self.deploy([wait("go"), *BOOKING])
        self.park()
        self.app.kill()
        self.query("UPDATE {p}runs SET effects = NULL")
        self.crash_and_restart()
        self.call("deliver", token="go")
        self.has_called("charge")
        self.assertEqual([self.reaches("parked")["effects"]["id"]], [scope["id"] for scope in self.scopes()])

    def test_runs_that_no_resumer_comes_to_are_reported(self):
        self.edits = {"targets: [!ref resumer, ": "targets: ["}
        self.deploy(BOOKING)
        self.park()
        self.query("UPDATE {p}runs SET due_at = 1")
        self.crash_and_restart()
        wait_for(lambda: "Local.Resumer is behind, or is not among" in self.app.log)

    def test_a_process_removed_from_the_journal_loses_its_place_in_the_ledger_too(self):
        self.deploy([act("charge"), post("ship")])
        gate = self.start_until_held("charge")
        (owner,), = self.query("SELECT id FROM {p}owners")
        self.assertTrue(owner.startswith(self.scopes()[0]["owner"]))
        self.query("DELETE FROM {p}owners")
        self.reaches("completed")
        gate.set()
        self.assertNotEqual(self.query("SELECT id FROM {p}owners"), [[owner]])
        self.assertEqual(self.partner.calls, ["charge", "ship"])

    def test_a_frozen_process_that_wakes_after_its_run_has_ended_calls_nothing_and_opens_nothing(self):
        self.env["EBB_LEASE"] = "1s"
        self.deploy([act("charge"), post("slow"), post("ship")])
        gate, frozen = self.start_until_held("slow"), self.app
        self.app = self.replica()
        frozen.process.send_signal(signal.SIGSTOP)
        self.reaches("completed")
        gate.set()
        frozen.process.send_signal(signal.SIGCONT)
        wait_for(lambda: "cut short" in frozen.log)
        self.assertEqual(self.partner.counts["ship"], 1)
        self.assertEqual(self.scopes("--status", "open"), [])


class OwnersOnPostgres(Owners):
    postgres = True


if __name__ == "__main__":
    unittest.main()

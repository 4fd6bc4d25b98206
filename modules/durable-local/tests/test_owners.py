"""A run and its receipts belong together: one ledger, one owner, and no silence when either is missing."""
import shutil
import signal
import unittest

from ebb_durable import DurableTest, act, inline, post, wait
from ebb_support import wait_for

BOOKING = [inline("paid", "Effect.Boundary", act("charge"), wait("approval")), post("ship")]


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

"""`ebb runs` on the journal that the release of format 1 left, whose processes may still be running."""
import json
import unittest

import test_upgrade
from unfinished_work import RESOURCES, STEPS, UnfinishedWork, dump_postgres, dump_sqlite


class Cases:
    def setUp(self):
        super().setUp()
        self.restore()
        self.sql("UPDATE ebb_owners SET expires_at = 0")
        self.edits = dict(test_upgrade.KEYS_THAT_LAST)
        self.application = self.manifest(STEPS, RESOURCES)

    def runs(self, *arguments, code=0):
        done = self.ebb("runs", *arguments, "--app", self.application, "--json", env={**self.env, "PORT": "1"})
        self.assertEqual(done.returncode, code, done.stdout + done.stderr)
        return done.stdout and json.loads(done.stdout)

    def test_reading_and_refusals_change_nothing(self):
        before = self.dump()
        self.assertEqual([(run["id"], run["status"]) for run in self.runs("list")],
                         [("sending", "running"), ("waiting", "parked")])
        self.assertEqual(len(self.runs("list", "--token", "waiting", "--journal", self.journal)), 1)
        run = self.runs("show", "waiting")
        self.assertEqual([(step["path"], step["status"]) for step in run["steps"]],
                         [("steps/kept", "done"), ("steps/saga", "waiting"), ("steps/saga/charge", "done"),
                          ("steps/saga/go", "waiting")])
        self.assertEqual((run["waits"][0]["token"], len(run["receipts"])), ("waiting", 2))
        self.assertEqual([(group["outlook"], len(group["runs"])) for group in self.runs("check")["runs"]],
                         [("goes_on", 2)])
        self.manifest(STEPS[1:], RESOURCES)
        self.assertEqual([(group["outlook"], len(group["runs"])) for group in self.runs("check", code=1)["runs"]],
                         [("held", 2)])
        self.runs("retry", "waiting", "--reason", "no", code=1)
        self.runs("cancel", "nobody", "--reason", "no", code=1)
        self.assertEqual(self.runs("deliver", "unknown", code=1)["reason"], "early")
        self.assertEqual(self.dump(), before)

    def test_a_change_upgrades_it(self):
        self.assertEqual(self.runs("deliver", "waiting")["run"], "waiting")
        self.deploy(STEPS, RESOURCES)
        self.assertEqual(self.reaches("failed", "waiting")["error"]["code"], "DENIED")


class OnSqlite(Cases, UnfinishedWork):
    restore = test_upgrade.OnSqlite.restore

    def dump(self):
        return [dump_sqlite(file) for file in self.files.values()]


class OnPostgres(Cases, UnfinishedWork):
    postgres = True
    restore = test_upgrade.OnPostgres.restore

    def dump(self):
        return dump_postgres(self.ledger)


if __name__ == "__main__":
    unittest.main()

"""What a release stored must open, whole, in every later one.

Each format-N folder holds dumps in that format, which never change. ledger.sql and journal.sql hold the run
below after `kill -9`: it is parked, with one change kept and one inside a boundary that is still open.
"""
import sqlite3
import unittest
from contextlib import closing
from pathlib import Path

from ebb_durable import DurableTest, act, post, wait

BOUNDARY = f"{act('charge')}, {wait('go')}, {{ name: deny, throw: {{ code: DENIED }} }}"
STEPS = [act("kept"), post("plain"), f"{{ name: saga, invoke: {{ kind: Effect.Boundary, steps: [{BOUNDARY}] }} }}"]


class StoredFormats(DurableTest):
    def restore(self, dump, file):
        file.parent.mkdir(exist_ok=True)
        with closing(sqlite3.connect(file)) as database:
            database.executescript((Path(__file__).parent / dump).read_text())

    def test_format_1_is_resumed_and_undone(self):
        self.restore("format-1/ledger.sql", self.folder / "ledger.db")
        self.restore("format-1/journal.sql", Path(self.journal) / "journal.db")
        self.deploy(STEPS)
        self.assertTrue(self.call("deliver", token="go")["delivered"])
        result = self.reaches("failed")
        self.assertEqual((result["error"]["code"], self.partner.calls), ("DENIED", ["undo-charge"]))
        self.assertEqual(self.roll_back(result["effects"])["status"], "completed")
        self.assertEqual(self.partner.calls, ["undo-charge", "undo-kept"])


if __name__ == "__main__":
    unittest.main()

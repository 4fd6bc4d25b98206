import sqlite3
import unittest
from contextlib import closing
from pathlib import Path

from ebb_durable import DurableTest, post, wait
from ebb_support import wait_for
from replay_cases import ReplayCases


class FileJournal(ReplayCases, DurableTest):
    def refusal(self):
        done = self.ebb("run", self.manifest([post("any")]), env={**self.env, "PORT": "1"})
        self.assertEqual(done.returncode, 1)
        return done.stderr

    def test_a_folder_in_another_layout_is_refused_untouched(self):
        self.write("journal/order-1.jsonl", "{}")
        self.assertIn("order-1.jsonl", self.refusal())
        self.assertEqual([path.name for path in Path(self.journal).iterdir()], ["order-1.jsonl"])

    def test_a_newer_format_is_refused(self):
        self.deploy([post("any")])
        self.app.stop()
        with closing(sqlite3.connect(Path(self.journal) / "journal.db")) as database:
            database.execute("PRAGMA user_version = 99")
        self.assertIn("its format is 99", self.refusal())

    def test_a_torn_last_write_is_dropped(self):
        self.deploy([post("first"), post("second"), post("third")])
        self.start_until_held("third")
        self.app.kill()
        with open(Path(self.journal) / "journal.db-wal", "r+b") as log:
            log.truncate(log.seek(0, 2) - 100)
        self.crash_and_restart()
        self.reaches("completed")
        self.assertEqual(self.partner.counts["first"], 1)

    def test_a_secret_in_a_steps_inputs_is_not_stored(self):
        signed = '{ name: signed, invoke: !ref send, inputs: { method: POST, url: "/${{ secrets.key }}" } }'
        self.deploy([signed, wait("go")])
        self.start_until_held("open-sesame")
        self.crash_and_restart()
        self.reaches("parked")
        self.assertEqual(self.partner.calls, ["open-sesame"] * 2)
        for file in Path(self.journal).iterdir():
            self.assertNotIn(b"open-sesame", file.read_bytes())

    def test_what_stands_beside_a_secret_is_replayed(self):
        paid = post("pay", "${{ uuidv4() }}").replace("POST", "POST, headers: { authorization: !cel secrets.key }")
        self.hold("*")
        self.deploy([paid])
        self.call("start")
        wait_for(lambda: self.partner.calls)
        self.partner.gates.clear()
        self.crash_and_restart()
        self.reaches("completed")
        self.assertEqual(list(self.partner.counts.values()), [2])

    def test_a_wait_on_a_secret_token_times_out(self):
        self.deploy(["{ name: late, invoke: { kind: Durable.Await, token: !cel secrets.key, timeout: 50ms } }"])
        self.call("start")
        self.assertEqual(self.reaches("failed")["error"]["code"], "ERR_DURABLE_AWAIT_TIMEOUT")

    def test_a_failure_is_stored_without_secrets(self):
        self.deploy(["{ name: fail, throw: { code: REFUSED, data: { key: !cel secrets.key } } }"])
        self.call("start")
        self.assertEqual(self.reaches("failed")["error"]["data"], {"key": "[redacted]"})
        for file in Path(self.journal).iterdir():
            self.assertNotIn(b"open-sesame", file.read_bytes())

    def test_a_stream_cannot_be_recorded(self):
        self.deploy(["{ name: read, invoke: !ref send, inputs: { method: POST, url: /x, responseType: stream } }"])
        self.call("start")
        error = self.reaches("failed")["error"]
        self.assertEqual((error["code"], error["data"]), ("ERR_DURABLE_UNJOURNALABLE_VALUE", {"path": "steps/read"}))

    def test_an_idempotent_region_is_repeated_whole_with_its_values_pinned(self):
        pinned = '{ name: id, invoke: { kind: Durable.Value, value: !cel "uuidv4()" } }'
        body = f"{pinned}, {post('write', '${{ steps.id.result }}')}, {post('last')}"
        self.deploy([f"{{ name: bulk, invoke: {{ kind: Durable.Idempotent, reason: upserts, steps: [{body}] }} }}"])
        self.start_until_held("last")
        self.crash_and_restart()
        self.assertEqual(self.reaches("completed")["collapsedRegions"], 1)
        self.assertEqual(self.partner.calls, self.partner.calls[:2] * 2)


unittest.main()

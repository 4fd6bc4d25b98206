"""An application that is killed with every kind of work unfinished, and the steps that finish it.

To add a release's dumps: EBB=ITS_BINARY PYTHONPATH=../support ../support/with_postgres.sh python3 unfinished_work.py
writes them to the current folder. keys-*.json has the keys that this release sent when it went on by itself.
"""
import contextlib
import http.client
import json
import os
import re
import sqlite3
import subprocess
import threading
import unittest
from pathlib import Path

from ebb_durable import OPERATIONS, DurableTest, act, post, wait
from ebb_postgres import psql
from ebb_support import wait_for

RUN = "${{ inputs.run }}"
RESOURCES = f"""
    kind: Effect.Action
    metadata: {{ name: keyed }}
    resource: {{ type: order, id: !cel inputs.what }}
    execute:
      invoke: !ref send
      inputs:
        method: POST
        url: !cel "'/' + inputs.what"
        headers: {{ idempotency-key: !cel effect.idempotencyKey }}
      output: 0
      idempotent: the partner knows the key
    recover:
      invoke: !ref send
      inputs:
        method: POST
        url: !cel "'/undo-' + inputs.what"
        headers: {{ idempotency-key: !cel effect.idempotencyKey }}
      idempotent: the partner knows the key
    ---
    kind: Effect.Boundary
    metadata: {{ name: saga }}
    steps:
      - {act("first", "keyed", RUN + "-first")}
      - {act("second", "keyed", RUN + "-second")}
      - {post("last", RUN + "-last")}
    ---
    kind: Effect.Boundary
    metadata: {{ name: denied }}
    steps:
      - {act("charge", "keyed", RUN + "-charge")}
      - {wait("go", RUN)}
      - {{ name: deny, throw: {{ code: DENIED }} }}
"""
STEPS = [act("kept", "keyed", RUN + "-kept"), "{ name: saga, invoke: !ref denied, inputs: { run: !cel inputs.run } }"]


def sqlite(file, script):
    with contextlib.closing(sqlite3.connect(file, timeout=60)) as database, database:
        return database.execute(script).fetchall()


def dump_postgres(url, *options):
    program = os.path.join(os.environ["EBB_TEST_POSTGRES_BIN"], "pg_dump")
    dump = subprocess.check_output([program, "--no-owner", "--inserts", *options, url], text=True)
    return re.sub(r"^(--.*|\\(un)?restrict .*)?\n", "", dump, flags=re.MULTILINE)


def dump_sqlite(file):
    marks = [f"PRAGMA {name} = {sqlite(file, 'PRAGMA ' + name)[0][0]};" for name in ("application_id", "user_version")]
    with contextlib.closing(sqlite3.connect(file)) as database:
        return "\n".join([*marks, *database.iterdump(), ""])


class UnfinishedWork(DurableTest):
    operations = {**OPERATIONS, "saga": "!ref saga", "once": "!ref forGood"}

    def setUp(self):
        super().setUp()
        self.store = "postgres" if self.postgres else "sqlite"
        if self.postgres:
            self.env["EBB_LEDGER"] = self.journal
        self.ledger = self.env["EBB_LEDGER"]
        self.files = {"ledger": Path(self.ledger), "journal": Path(self.journal) / "journal.db"}

    def sql(self, statement):
        """On the ledger. Tables have their names in PostgreSQL."""
        return psql(self.ledger, statement) if self.postgres else sqlite(self.ledger, statement.replace("ebb_", ""))

    def effects(self, *arguments):
        done = self.ebb("effects", *arguments, "--json", env=self.env)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return json.loads(done.stdout)

    def keys_seen(self):
        return {name: sorted(keys) for name, keys in sorted(self.partner.keys.items()) if None not in keys}

    def call_until_held(self, operation, run, name):
        def call():
            with contextlib.suppress(OSError, http.client.HTTPException):
                self.call(operation, run)
        self.hold(name)
        threading.Thread(target=call, daemon=True).start()
        wait_for(lambda: name in self.partner.calls, name)

    def leave_unfinished(self):
        self.partner.statuses.update({"half-last": 409, "undo-half-first": 503, "doubtful": 500})
        self.deploy(STEPS, RESOURCES)
        self.call("saga", "kept")
        self.call("saga", "half")
        self.call("once", what="doubtful")
        wait_for(lambda: any("a person" in scope["reason"] for scope in self.effects("list", "--attention")))
        self.call("start", "waiting")
        self.reaches("parked", "waiting")
        self.call_until_held("start", "sending", "sending-charge")
        self.call_until_held("saga", "unknown", "unknown-second")
        self.call_until_held("saga", "open", "open-last")
        self.app.kill()

    def finish(self):
        self.deploy(STEPS, RESOURCES)
        for run in ("waiting", "sending"):
            wait_for(lambda: self.call("deliver", token=run)["delivered"], f"{run} to wait")
            result = self.reaches("failed", run)
            self.assertEqual(result["error"]["code"], "DENIED")
            self.assertEqual(self.roll_back(result["effects"])["status"], "completed")
        [scope] = wait_for(lambda: len(left := self.effects("list", "--attention")) == 1 and left, "the worker")
        [receipt] = self.effects("show", scope["id"])["receipts"]
        self.effects("reconcile", receipt["id"], "--outcome", "failed", "--reason", "the partner has none")
        self.assertEqual(self.effects("list", "--attention"), [])


if __name__ == "__main__":
    class DumpSqlite(UnfinishedWork):
        def test_dump(self):
            self.leave_unfinished()
            if self.postgres:
                Path("unfinished-postgres.sql").write_text(dump_postgres(self.ledger))
            else:
                for name, file in self.files.items():
                    Path(f"unfinished-{name}.sql").write_text(dump_sqlite(file))
            for state in (self.partner.statuses, self.partner.gates, self.partner.keys):
                state.clear()
            self.finish()
            Path(f"keys-{self.store}.json").write_text(json.dumps(self.keys_seen(), indent=1) + "\n")

    class DumpPostgres(DumpSqlite):
        postgres = True

    unittest.main()

"""A crash or a shutdown at an awkward moment changes nothing about how a run ends."""
import sqlite3
import unittest
from contextlib import closing
from pathlib import Path

from ebb_durable import DurableTest, post, wait
from ebb_support import PATIENCE, is_listening, wait_for

CLAIMS = """
    { kind: SQLite.Connection, metadata: { name: db }, file: claims.db }
    ---
    { kind: KvSql.Store, metadata: { name: claims }, connection: !ref db, table: claims }
    ---
    { kind: Run.Sequence, metadata: { name: body }, steps: [%s] }
    ---
    { kind: Once.Once, metadata: { name: once }, store: !ref claims, claimTtl: 1h, ttl: 1h, invoke: !ref body }
    ---
    { kind: Lease.Critical, metadata: { name: lock }, store: !ref claims, ttl: 1h, invoke: !ref body }
"""
CHILD = """
    kind: Local.Workflow
    metadata: { name: child }
    journal: !ref journal
    runId: !cel "uuidv4()"
    onConflict: reject
    steps: [%s]
"""
LIBRARY = """
    kind: Telo.Library
    metadata: { name: Flows }
    imports: { Local: "ebb:durable-local", Files: "ebb:durable-journal-file", Client: "ebb:http-client" }
    exports: { resources: [flow] }
    ---
    kind: Local.Workflow
    metadata: { name: flow }
    journal: { kind: Files.Journal, directory: "%s" }
    steps: [{ name: slow, invoke: { kind: Client.Request }, inputs: { method: POST, url: "%s/slow" } }]
"""
IMPORTER = """
    kind: Telo.Application
    metadata: { name: Importer }
    imports: { Flows: ./library.yaml, Effect: "ebb:effect", Http: "ebb:http-server" }
    ports: { http: { env: PORT } }
    targets: [!ref server, { invoke: !ref Flows.flow }]
    ---
    { kind: Http.Server, metadata: { name: server }, host: 127.0.0.1, port: !cel ports.http, mounts: [] }
"""


class Interruptions(DurableTest):
    def kill_and_query(self, statement):
        self.app.kill()
        with closing(sqlite3.connect(Path(self.journal) / "journal.db")) as database, database:
            return database.execute(statement).fetchall()

    def test_a_replay_takes_back_its_own_claim_and_finishes_the_body(self):
        # A Once declares its body idempotent, so that is repeated whole.
        for guard, repeated in {"once": ["charge", "slow"], "lock": ["slow"]}.items():
            self.partner.calls.clear()
            self.deploy([f"{{ name: guarded, invoke: !ref {guard}, inputs: {{ key: k }} }}"],
                        CLAIMS % f"{post('charge')}, {post('slow')}, {post('ship')}")
            self.start_until_held("slow", guard)
            self.crash_and_restart()
            self.reaches("completed", guard)
            self.assertEqual(self.partner.calls, ["charge", "slow", *repeated, "ship"])

    def test_a_backoff_that_was_refused_is_refused_on_replay_too(self):
        self.partner.statuses["flaky"] = 409
        flaky = post("flaky", extra=", retry: { attempts: 1, initialDelay: 31000, jitter: none }")
        self.deploy(["{ name: guarded, invoke: !ref lock, inputs: { key: k } }"],
                    CLAIMS % f"{{ name: go, try: [{flaky}], catch: [{post('refund')}] }}")
        self.start_until_held("refund")
        waits = self.kill_and_query("SELECT path FROM entries WHERE path LIKE '%~backoff'")
        self.assertEqual(waits, [], "the end of a recorded backoff would decide the replay")
        self.crash_and_restart()
        self.reaches("completed")
        self.assertEqual(self.partner.calls, ["flaky", "refund", "refund"])

    def test_a_catch_in_a_collapsed_region_does_not_handle_a_shutdown(self):
        body = f"{{ name: go, try: [{post('slow')}, {post('last')}], catch: [{{ name: gaveUp, value: 1 }}] }}"
        steps = [f"{{ name: bulk, invoke: {{ kind: Durable.Idempotent, reason: upserts, steps: [{body}] }} }}"]
        self.deploy(steps, arguments=("--grace", "10ms"))
        self.start_until_held("slow")
        self.assertEqual(self.app.stop(), 0)
        self.deploy(steps)
        self.reaches("completed")
        self.assertEqual(self.partner.calls, ["slow", "slow", "last"])

    def test_catches_do_not_handle_a_shutdown_during_a_backoff(self):
        self.partner.statuses["flaky"] = 409
        flaky = post("flaky", extra=", retry: { attempts: 1, initialDelay: 29000, jitter: none }")
        steps = [f"{{ name: all, invoke: {{ kind: Run.Loop, maxIterations: 1, steps: [{flaky}], "
                 f"catches: [{{ value: gaveUp }}] }} }}"]
        self.deploy(steps, arguments=("--grace", "500ms"))
        self.call("start")
        wait_for(lambda: self.partner.calls)
        self.assertEqual(self.app.stop(), 0)
        self.assertEqual(self.kill_and_query("SELECT path FROM entries WHERE path = 'steps/all'"), [])

    def test_a_run_that_starts_another_during_a_shutdown_does_not_fail(self):
        again = '{ name: again, when: !cel "inputs.run == \'r\'", invoke: !ref flow, inputs: { run: next } }'
        steps = [post("work", "${{ inputs.run }}"), again]
        self.deploy(steps, arguments=("--grace", "50s"))
        gate = self.start_until_held("r")
        self.app.process.terminate()
        wait_for(lambda: not is_listening(self.app.port))
        gate.set()
        self.assertEqual(self.app.process.wait(PATIENCE), 0)
        self.deploy(steps)
        self.reaches("completed")
        self.reaches("completed", "next")
        self.assertEqual(self.partner.calls, ["r", "next"])

    def test_a_run_that_was_started_but_not_recorded_is_found_again(self):
        self.deploy(["{ name: spawn, invoke: !ref child }", wait("go")], CHILD % post("inChild"))
        self.call("start")
        self.reaches("parked")
        wait_for(lambda: self.partner.calls)
        # As if the process had died just after it started the child.
        self.kill_and_query("DELETE FROM entries WHERE path = 'steps/spawn' OR path LIKE 'steps/go/%'")
        self.kill_and_query("UPDATE runs SET status = 'running', due_at = 0 WHERE id = 'r'")
        self.crash_and_restart()
        self.reaches("parked")
        self.assertEqual(self.kill_and_query("SELECT count(*) FROM runs"), [(2,)])

    def test_a_renamed_step_that_was_in_hand_is_not_sent_again_though_it_has_no_inputs(self):
        step = "{ name: %s, invoke: !ref charge }"
        action = """
            kind: Effect.Action
            metadata: { name: charge }
            execute: { invoke: !ref send, inputs: { method: POST, url: /charge }, output: 0 }
        """
        self.deploy([step % "old"], action)
        self.start_until_held("charge")
        self.deploy([step % "renamed"], action)
        self.assertIn("it is unknown whether Runs.charge happened", self.reaches("failed")["error"]["message"])
        self.assertEqual(self.partner.calls, ["charge"])

    def test_a_target_that_finished_is_skipped_on_replay(self):
        # Both items start. A replay of them would stop at the first failure, short of the second's records.
        self.partner.statuses["item1"] = 409
        self.deploy(["{ name: scoped, invoke: !ref seeded }"], f"""
            kind: Run.Sequence
            metadata: {{ name: seeded }}
            with:
              - kind: Run.Iteration
                metadata: {{ name: seed }}
                collection: [1, 2]
                concurrency: 2
                steps: [{post("send", "item${{ item }}")}]
                catches: [{{ value: 0 }}]
            targets: [!ref seed]
            steps: [{wait("go")}]
        """)
        self.call("start")
        self.reaches("parked")
        self.call("deliver", token="go")
        self.reaches("completed")
        self.assertCountEqual(self.partner.calls, ["item1", "item2"])

    def test_a_librarys_run_has_its_ledger_until_the_end_of_a_shutdown(self):
        self.write("library.yaml", LIBRARY % (self.journal, self.env["PARTNER"]))
        self.hold("slow")
        self.app = self.start("run", self.write("importer.yaml", IMPORTER), "--grace", "50s", env=self.env)
        wait_for(lambda: self.partner.calls and is_listening(self.app.port))
        self.app.process.terminate()
        wait_for(lambda: not is_listening(self.app.port))
        self.partner.gates["slow"].set()
        self.assertEqual(self.app.process.wait(PATIENCE), 0, self.app.log)
        self.assertEqual(self.kill_and_query("SELECT status FROM runs"), [("completed",)])

    def test_a_loop_or_a_fan_out_in_a_transaction_is_one_region_with_no_entries(self):
        bodies = {"turns": "kind: Run.Loop, condition: !cel iteration < 3",
                  "each": "kind: Run.Iteration, collection: [1, 2, 3]"}
        self.deploy([f"{{ name: {name}, invoke: {{ kind: Sql.Transaction, connection: !ref db, "
                     f"steps: {{ {body}, steps: [{post('turn')}] }} }} }}" for name, body in bodies.items()],
                    CLAIMS % post("unused"))
        self.call("start")
        self.assertEqual(self.reaches("completed")["collapsedRegions"], 2)
        inside = "SELECT path FROM entries WHERE path LIKE 'steps/%/%' AND path NOT LIKE '%/inputs'"
        self.assertEqual(self.kill_and_query(inside), [])


unittest.main()

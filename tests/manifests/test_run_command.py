"""`ebb run` as a user meets it: exit codes, and what it says of bad input."""
import signal
import socket
import unittest
from pathlib import Path

from ebb_support import EbbTest, PATIENCE, wait_for

HEAD = """\
kind: Telo.Application
metadata: { name: App, version: 1.0.0 }
imports: { Run: "ebb:run", Console: "ebb:console", Timer: "ebb:timer", Client: "ebb:http-client" }
"""


class RunCommand(EbbTest):
    def refusal(self, manifest, env=None):
        done = self.ebb("run", self.write("app.yaml", HEAD + manifest).name, env=env)
        self.assertEqual(done.returncode, 1, done.stderr)
        self.assertEqual(done.stdout, "")
        return done.stderr

    def test_wrong_usage_exits_2(self):
        for arguments in ([], ["run"], ["rnu"], ["run", "x", "--fast"], ["run", "x", "--grace", "1"]):
            self.assertEqual(self.ebb(*arguments).returncode, 2, arguments)
        self.assertIn("rnu", self.ebb("rnu", "x").stderr)

    def test_help_and_version(self):
        self.assertIn("check", self.ebb("--help").stdout)
        self.assertRegex(self.ebb("--version").stdout, r"^ebb \d+\.\d+\.\d+\n$")

    def test_a_missing_variable_is_named(self):
        self.assertIn("NO_SUCH_THING", self.refusal("variables: { x: { env: NO_SUCH_THING, type: string } }\n"))

    def test_a_failing_expression_has_a_position(self):
        said = self.refusal("""targets:
  - { name: a, invoke: { kind: Run.Value, value: 0 } }
  - { invoke: !ref Console.writeLine, inputs: { output: !cel "string(1 / steps.a.result)" } }
""")
        self.assertIn("app.yaml:6:", said)

    def test_a_kind_without_a_controller_passes_the_check_and_is_refused_before_anything_starts(self):
        said = self.refusal("""targets: [{ invoke: !ref Console.writeLine, inputs: { output: started } }]
---
kind: Telo.Definition
metadata: { name: Foreign }
capability: Telo.Invocable
controllers: ["pkg:npm/foreign@1.0.0"]
---
kind: Self.Foreign
metadata: { name: thing }
""")
        self.assertIn("ERR_CONTROLLER_NOT_FOUND", said)
        checked = self.ebb("check", "app.yaml")
        self.assertEqual(checked.returncode, 0)
        self.assertIn("warning[ERR_CONTROLLER_NOT_FOUND]", checked.stdout)

    def test_a_cycle_is_reported_by_its_path(self):
        said = self.refusal("""---
kind: Client.Client
metadata: { name: left }
baseUrl: !cel "resources.right.baseUrl"
---
kind: Client.Client
metadata: { name: right }
baseUrl: !cel "resources.left.baseUrl"
""")
        self.assertRegex(said, "left -> right -> left|right -> left -> right")

    def test_a_computed_field_must_satisfy_its_schema(self):
        said = self.refusal("""variables: { wait: { env: WAIT, type: object } }
---
kind: Client.Client
metadata: { name: client }
timeout: !cel "variables.wait.length"
""", {"WAIT": '{"length": "long"}'})
        self.assertIn("ERR_RESOURCE_SCHEMA_VALIDATION_FAILED", said)
        self.assertIn("app.yaml:8:", said)

    def test_endless_recursion_is_an_error_and_no_crash(self):
        self.assertIn("ERR_DISPATCH_TOO_DEEP", self.refusal("""targets: [!ref again]
---
kind: Run.Sequence
metadata: { name: again }
steps: [{ name: deeper, invoke: !ref again }]
"""))

    def test_a_secret_is_not_printed_with_an_error(self):
        said = self.refusal("""secrets: { key: { env: KEY, type: string } }
targets: [!ref leak]
---
kind: Run.Sequence
metadata: { name: leak }
steps: [{ name: fail, throw: { code: LEAK, message: "the key is ${{ secrets.key }}" } }]
""", {"KEY": "hunter2hunter2"})
        self.assertIn("the key is [redacted]", said)


class Shutdown(EbbTest):
    def start_waiting(self, duration, *arguments):
        running = self.start("run", self.write("app.yaml", HEAD + f"""targets:
  - invoke:
      kind: Run.Sequence
      steps:
        - {{ name: begin, invoke: !ref Console.writeLine, inputs: {{ output: begun }} }}
        - {{ name: wait, invoke: {{ kind: Timer.Delay }}, inputs: {{ duration: {duration} }} }}
        - {{ name: end, invoke: !ref Console.writeLine, inputs: {{ output: finished }} }}
  - {{ invoke: !ref Console.writeLine, inputs: {{ output: next }} }}
"""), *arguments)
        wait_for(lambda: "begun" in running.log)
        return running

    def test_the_target_in_hand_finishes_and_the_next_does_not_start(self):
        running = self.start_waiting("2s", "--grace", "50s")
        self.assertEqual(running.stop(), 0)
        self.assertEqual(running.log.split(), ["begun", "finished"])

    def test_it_is_cancelled_after_the_grace_period(self):
        running = self.start_waiting("1h", "--grace", "50ms")
        self.assertEqual(running.stop(), 0)
        self.assertEqual(running.log.split(), ["begun"])

    def test_a_signal_stops_an_init_that_waits_for_a_server(self):
        silent = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        silent.settimeout(PATIENCE)
        running = self.start("run", self.write("app.yaml", f"""\
            kind: Telo.Application
            metadata: {{ name: App }}
            imports: {{ Console: "ebb:console", Postgres: "ebb:postgres", Tables: "ebb:durable-journal-postgres" }}
            targets: [{{ invoke: !ref Console.writeLine, inputs: {{ output: started }} }}]
            ---
            kind: Tables.Journal
            metadata: {{ name: journal }}
            connection:
              kind: Postgres.Connection
              connectionString: postgres://nobody@127.0.0.1:{silent.getsockname()[1]}/none
            """))
        self.enterContext(silent.accept()[0])
        self.assertEqual((running.stop(), running.log), (0, ""))

    def test_the_same_signal_twice_at_once_keeps_the_grace_period(self):
        running = self.start_waiting("1s", "--grace", "50s")
        running.process.terminate()
        status = Path(f"/proc/{running.process.pid}/status")
        while "ShdPnd:\t0000000000000000" not in status.read_text():
            pass  # two that are pending together count once in any case
        self.assertEqual(running.stop(), 0)
        self.assertEqual(running.log.split(), ["begun", "finished"])

    def test_the_same_signal_again_later_exits_at_once(self):
        running = self.start_waiting("1h", "--grace", "1h")
        wait_for(lambda: running.process.terminate() or running.process.poll() is not None)
        self.assertEqual(running.process.returncode, 128 + signal.SIGTERM)

    def test_a_second_signal_exits_at_once(self):
        running = self.start_waiting("1h", "--grace", "1h")
        running.process.send_signal(signal.SIGINT)
        running.process.send_signal(signal.SIGTERM)
        self.assertIn(running.process.wait(PATIENCE), (128 + signal.SIGINT, 128 + signal.SIGTERM))


unittest.main()

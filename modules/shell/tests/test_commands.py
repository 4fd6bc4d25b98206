"""The kinds of `shell`, with real programs."""
import unittest
from pathlib import Path

from ebb_calls import SECRET, CallTest, step
from ebb_changes import FAULT, UNKNOWN
from ebb_support import wait_for

SPAWN = "ERR_SPAWN_FAILED"
TIMEOUT = "ERR_COMMAND_TIMEOUT"
LEAVE_A_SLEEPER = "sleep 1000 >/dev/null 2>&1 & echo $! > pid.new; mv pid.new pid"
COLLECT = step("{ kind: Stream.Collect }", "{ input: !cel steps.started.result.output }")


def run(host="", fields="", **inputs):
    return step(f"{{ kind: Shell.Command, host: {{ kind: Shell.LocalHost, {host} }} }}", inputs, fields=fields)


def start(**inputs):
    return step("{ kind: Shell.CommandStream, host: { kind: Shell.LocalHost } }", inputs, "started")


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().split()[2] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


class Commands(CallTest):
    def test_a_failing_exit_is_a_result_and_is_logged(self):
        self.assertEqual(self.outcome(run(command="echo out; printf '\\377' >&2; exit 3")),
                         {"stdout": "out\n", "stderr": "\ufffd", "exitCode": 3})
        self.assertIn('"process.exit.code":3', self.log)

    def test_arguments_meet_no_shell(self):
        words = ["a b", "$HOME", "`id`; *", "", "'\"\n"]
        self.assertEqual(self.outcome(run(args=["printf", "<%s>", *words]))["stdout"], "<" + "><".join(words) + ">")
        self.write("no-first-line", "echo ran").chmod(0o755)
        self.assert_error(self.outcome(run(args=["./no-first-line"])), SPAWN, "ENOEXEC")

    def test_the_call_overlays_the_host_and_that_the_application(self):
        self.write(".env", "A=file\nB=file\nC=file\nD=file\n")
        call = run("env: { B: !cel \"'ho' + 'st'\", C: host, D: null }",
                   command='echo "$A $B $C ${D-unset} ${HOME-unset}"', env={"C": "call", "HOME": None})
        self.assertEqual(self.outcome(call)["stdout"], "file host call unset unset\n")

    def test_programs_are_found_from_where_the_command_starts(self):
        self.write("work/bin/where", '#!/bin/sh\npwd\n').chmod(0o755)
        for inputs in {"args": ["bin/where"]}, {"args": ["where"], "env": {"PATH": "bin"}}:
            self.assertEqual(self.outcome(run("cwd: work", **inputs))["stdout"], f"{self.folder.resolve()}/work\n")
        self.assertEqual(self.outcome(run("shell: bash", command="echo $0"))["stdout"], "bash\n")

    def test_input_of_any_size_is_given_whether_or_not_it_is_read(self):
        text = "€" * 100_000
        self.assertEqual(self.outcome(run(args=["cat"], stdin=text))["stdout"], text)
        self.assertEqual(self.outcome(run(args=["true"], stdin=text))["exitCode"], 0)
        self.assertEqual(self.outcome(run(args=["cat"]))["stdout"], "")

    def test_failures(self):
        for call, code, phrase in [
                (run(args=["no-such-program"]), SPAWN, "'no-such-program': program not found"),
                (run("shell: /no/such/sh", command="true"), SPAWN, "interpreter not found"),
                (run("cwd: nowhere", command="true"), SPAWN, "nowhere"),
                (run(args=["echo", "a\0b"]), SPAWN, "NUL"),
                (run(command="kill $$"), "ERR_COMMAND_KILLED", "signal SIGTERM"),
                (run(command="sleep 1000 & exit", timeoutMs=50), TIMEOUT, "timed out after 50ms"),
                (run(command="exec sleep 1000 >&- 2>&-", timeoutMs=50), TIMEOUT, "timed out"),
                (run(args=["yes"]), "ERR_COMMAND_OUTPUT_TOO_LARGE", "64 MiB")]:
            with self.subTest(call):
                self.assert_error(self.outcome(call), code, phrase)

    def test_no_secret_reaches_an_error_or_the_log(self):
        for call in run(args=[SECRET]), run(command=f"echo {SECRET} >&2; kill $$"), run(f"cwd: {SECRET}", command="x"):
            error = self.outcome(call)
            self.assertIn("code", error)
            self.assertNotIn(SECRET, str(error) + self.log)


class Streams(CallTest):
    def records(self, *steps):
        return self.outcome(*steps, COLLECT)["items"]

    def test_a_character_is_never_split(self):
        records = self.records(start(command="printf '\\342\\202' >&2; sleep 0.05; printf '\\254' >&2; exit 2"))
        self.assertEqual(records, [{"type": "stderr", "chunk": "€"}, {"type": "exit", "exitCode": 2, "signal": None}])

    def test_the_last_record_tells_the_end(self):
        self.assertEqual(self.records(start(command="kill $$")),
                         [{"type": "exit", "exitCode": None, "signal": "SIGTERM"}])
        for call, code in [(start(args=["no-such"]), "ENOENT"), (start(args=["/"]), SPAWN),
                           (start(command="sleep 1000", timeoutMs=50), "ETIMEDOUT")]:
            self.assertEqual([(each["type"], each["error"]["code"]) for each in self.records(call)], [("error", code)])

    def test_a_command_waits_for_its_reader_but_its_timeout_does_not(self):
        flood = start(command="head -c 1000000 /dev/zero; touch finished", timeoutMs=200)
        until_killed = 'until grep -qs ") Z $PPID " /proc/[0-9]*/stat; do sleep 0.01; done'
        self.assertEqual(self.records(flood, run(command=until_killed).replace("last", "wait"))[-1]["error"]["code"],
                         "ETIMEDOUT")
        self.assertFalse((self.folder / "finished").exists())

    def test_a_command_that_ended_in_time_may_be_read_late(self):
        pause = step("{ kind: Timer.Delay }", {"duration": "2100ms"}, "pause")
        self.assertEqual([each["type"] for each in self.records(start(args=["echo"], timeoutMs=2000), pause)],
                         ["stdout", "exit"])


class Ends(CallTest):
    def sleeper(self):
        wait_for((self.folder / "pid").exists, "the command")
        return int((self.folder / "pid").read_text())

    def test_nothing_outlives_its_call(self):
        running = self.start("run", self.manifest(run(command=LEAVE_A_SLEEPER),
                                                  step("{ kind: Timer.Delay }", {"duration": "1h"}, "pause")))
        pid = self.sleeper()
        wait_for(lambda: not is_running(pid), "the end of what the command left")
        self.assertIsNone(running.process.poll())

    def test_nothing_outlives_a_killed_ebb(self):
        running = self.start("run", self.manifest(run(command=f"{LEAVE_A_SLEEPER}; wait")))
        pid = self.sleeper()
        self.assertTrue(is_running(pid))
        running.kill()
        wait_for(lambda: not is_running(pid), "the end of the grandchild")

    def test_a_steps_timeout_ends_a_command(self):
        self.assert_error(self.outcome(run(fields="timeout: 50", command="sleep 1000")), "ERR_STEP_TIMEOUT")


class InsideAnAction(CallTest):
    def test_a_command_that_never_started_has_failed(self):
        self.assertEqual(self.code_of_change(run(args=["no-such"])), SPAWN)
        self.assertEqual(self.code_of_change(start(args=["no-such"]), FAULT), "INTERNAL_ERROR")

    def test_one_that_was_cut_short_is_unknown_whatever_its_author_throws(self):
        throw = "{ name: stop, throw: { code: MINE } }"
        for steps in [[run(command="sleep 1000", timeoutMs=50)], [run(fields="timeout: 50", command="sleep 1000")],
                      [run(command="kill $$")], [start(command="kill $$"), COLLECT, throw],
                      [start(command="sleep 1000", timeoutMs=50), COLLECT, throw],
                      [start(command="sleep 1000"), throw], [start(command="exit 1"), COLLECT, throw]]:
            with self.subTest(steps):
                self.assertEqual(self.code_of_change(*steps), UNKNOWN)
        self.assertEqual(self.code_of_change(run(command="exit 1", success=[0, 1]), throw), "MINE")
        self.assertEqual(self.code_of_change(start(command="true"), COLLECT, throw), "MINE")

    def test_a_failure_after_one_has_run_is_unknown(self):
        for call in run(command="true"), start(command="true"):
            self.assertEqual(self.code_of_change(call, FAULT), UNKNOWN)

    def test_so_is_an_exit_code_that_is_no_success(self):
        self.assertEqual(self.code_of_change(run(command="exit 1")), UNKNOWN)
        self.assertIsNone(self.code_of_change(run(command="exit 1", success=[1])))


if __name__ == "__main__":
    unittest.main()

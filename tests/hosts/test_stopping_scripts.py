"""A script that never returns is stopped by its step's timeout, and the other scripts go on."""
import os
import signal
import unittest

from ebb_support import skip_without_node
from hosted import HostedTest, is_running

SCRIPT = """\
kind: JS.Script
metadata: { name: %s }
readOnly: %s
code: |
  const fs = require("node:fs");
  const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
  async function main({ what }, { signal }) {
    fs.writeFileSync(what, "");
    if (what === "spin") for (;;);
    if (what === "hang") await new Promise(() => {});
    if (what === "heed") await new Promise((_, reject) => (signal.onabort = () => reject(signal.reason)));
    if (what === "own") await new Promise((_, reject) => (signal.onabort = () => reject(new InvokeError("OWN", "no"))));
    if (what === "late") await new Promise((resolve) => (signal.onabort = resolve));
    if (what === "slow") while (!fs.existsSync("go")) await sleep(10);
    if (what === "stream") {
      while (!fs.existsSync("go")) await sleep(10);
      return { input: new Stream([1, 2]) };
    }
    if (what === "exit") process.exit(3);
    return process.pid;
  }
"""
COLLECT = """{ kind: Run.Sequence, outputs: !cel steps.read.result, steps: [
            { name: make, invoke: !ref script, inputs: { what: stream } },
            { name: read, invoke: { kind: Stream.Collect }, inputs: { input: !cel steps.make.result.input } }] }"""


def script(what, fields="", name="script"):
    return f"invoke: !ref {name}, inputs: {{ what: {what} }}, {fields}"


def change(step):
    body = f"{{ kind: Run.Sequence, steps: [{{ name: work, {step} }}] }}"
    return f"invoke: {{ kind: Effect.Action, execute: {{ invoke: {body} }} }}"


class StoppingScripts(HostedTest):
    def setUp(self):
        super().setUp()
        steps = {what: script(what) for what in ("pid", "slow", "exit")}
        steps |= {what: script(what, "timeout: 200") for what in ("spin", "hang", "heed", "late")}
        steps |= {"change-hang": change(steps["hang"]), "change-exit": change(steps["exit"]),
                  "change-own": change(script("own", "timeout: 200")),
                  "read-hang": change(script("hang", "timeout: 200", "reader"))}
        steps["stream"] = f"invoke: {COLLECT}"
        self.serve_steps(steps, SCRIPT % ("script", "false"), SCRIPT % ("reader", "true"))
        self.host = self.get("pid")

    def assert_replaced(self):
        self.assertFalse(is_running(self.host))
        self.assertTrue(is_running(self.get("pid")))

    def test_an_endless_loop(self):
        self.assertEqual(self.get("spin")["code"], "ERR_STEP_TIMEOUT")
        self.assert_replaced()

    def test_a_promise_that_never_settles(self):
        self.assertEqual(self.get("hang")["code"], "ERR_STEP_TIMEOUT")
        self.assert_replaced()

    def test_a_script_that_ends_when_it_is_cancelled_keeps_its_host(self):
        self.assertEqual(self.get("heed")["code"], "ERR_STEP_TIMEOUT")
        self.assertEqual(self.get("late")["code"], "ERR_STEP_TIMEOUT")
        self.assertEqual(self.get("pid"), self.host)

    def test_the_other_calls_of_its_host_finish_first(self):
        slow = self.get_later("slow")
        self.wait_for_file("slow")
        self.assertEqual(self.get("hang")["code"], "ERR_STEP_TIMEOUT")
        self.assertNotEqual(self.get("pid"), self.host)
        self.write("go", "")
        self.assertEqual(slow(), self.host)
        self.wait_for_end_of(self.host)

    def test_so_does_a_stream_that_the_last_of_them_returns(self):
        stream = self.get_later("stream")
        self.wait_for_file("stream")
        self.assertEqual(self.get("hang")["code"], "ERR_STEP_TIMEOUT")
        self.write("go", "")
        self.assertEqual(stream(), {"items": [1, 2]})
        self.wait_for_end_of(self.host)

    def test_a_change_is_unknown_and_is_stopped_before_it_says_so(self):
        slow = self.get_later("slow")
        self.wait_for_file("slow")
        self.assertEqual(self.get("change-hang")["code"], "EFFECT_OUTCOME_AMBIGUOUS")
        self.assert_replaced()
        self.assertEqual(slow()["code"], "ERR_HOST_DIED")

    def test_a_change_that_is_cut_short_is_unknown_whatever_it_throws(self):
        self.assertEqual(self.get("change-own")["code"], "EFFECT_OUTCOME_AMBIGUOUS")

    def test_a_script_that_only_reads_leaves_no_doubt(self):
        self.assertEqual(self.get("read-hang")["code"], "ERR_STEP_TIMEOUT")

    def test_a_host_that_dies_is_replaced(self):
        self.assertEqual(self.get("exit")["message"],
                         "the host of the JavaScript scripts exited with 3, with this call in hand")
        self.assert_replaced()
        self.assertEqual(self.get("change-exit")["code"], "EFFECT_OUTCOME_AMBIGUOUS")
        idle = self.get("pid")
        os.kill(idle, signal.SIGKILL)
        self.wait_for_end_of(idle)
        self.get("pid")  # it may have been sent before the death was seen
        self.assertTrue(is_running(self.get("pid")))


if __name__ == "__main__":
    skip_without_node()
    unittest.main()

"""A generator that waits for its next item is told when its reader has gone."""
import unittest

from ebb_support import skip_without_node
from hosted import HostedTest, definition

JAVASCRIPT = """
import { writeFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";

export default class {
  invoke(inputs, { signal }) {
    async function* feed() {
      try {
        yield await setTimeout(600_000, "item", { signal });
      } finally {
        writeFileSync("js-closed", "");
      }
    }
    return { input: feed() };
  }
}
"""
PYTHON = """
import pathlib

class Controller:
    def __init__(self, config, ctx):
        pass

    def invoke(self, inputs, context):
        def feed():
            try:
                yield context.sleep(600)
            finally:
                pathlib.Path("python-closed").touch()
        return {"input": feed()}
"""
READ = """timeout: 300, invoke: { kind: Run.Sequence, steps: [
            { name: make, invoke: { kind: Self.%s } },
            { name: read, invoke: { kind: Stream.Collect }, inputs: { input: !cel steps.make.result.input } }] }"""


class IdleStreams(HostedTest):
    def test_the_call_that_returned_it_is_cancelled(self):
        self.write("feed.mjs", JAVASCRIPT)
        self.write("feed.py", PYTHON)
        self.serve_steps({"js": READ % "Js", "python": READ % "Py"},
                         definition("Js", "pkg:telo/local/js?path=feed.mjs"),
                         definition("Py", "pkg:telo/local/python?path=feed.py"))
        for language in "js", "python":
            with self.subTest(language):
                self.assertEqual(self.get(language)["code"], "ERR_STEP_TIMEOUT")
                self.wait_for_file(f"{language}-closed")


if __name__ == "__main__":
    skip_without_node()
    unittest.main()

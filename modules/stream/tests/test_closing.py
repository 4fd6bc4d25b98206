"""A reader that gives up reaches the source through each kind between them, while earlier steps still hold it."""
import unittest

from ebb_apps import AppTest
from ebb_support import skip_without_node

SCRIPTS = """
---
kind: JS.Script
metadata: {name: endless}
code: |
  function main({ item }) {
    async function* forever() {
      try { for (;;) yield item; } finally { globalThis.isClosed = true; }
    }
    globalThis.isClosed = false;
    return { output: new Stream(forever()) };
  }
---
kind: JS.Script
metadata: {name: giveUp}
code: |
  async function main({ input }) {
    let wanted = 5;
    for await (const item of input) if (--wanted === 0) break;
    return { isClosed: globalThis.isClosed };
  }
---
kind: JS.Script
metadata: {name: ignore}
code: "function main() { return {}; }"
"""


def passing(name, resource, source):
    return f"  - {{name: {name}, invoke: {resource}, inputs: {{input: !cel steps.{source}}}}}\n"


class Closing(AppTest):
    def closed_after(self, item, steps, *readers):
        report = " + ".join(f"[steps.{name}.result.isClosed]" for name in readers)
        return self.passes(f"targets:\n  - {{name: source, invoke: !ref endless, inputs: {{item: {item}}}}}\n{steps}"
                           f"  - {{invoke: !ref Console.writeLine, inputs: {{output: !cel 'json({report})'}}}}\n"
                           + SCRIPTS).stdout.strip()

    def test_through_each_kind(self):
        for item, stage in [
                ("a", "{kind: Stream.Chunk, size: 2}"), ("a", "{kind: PlainText.Encoder}"),
                ("a", "{kind: Octet.Encoder}"), ("a", "{kind: Ndjson.Encoder}"), ("a", "{kind: Sse.Encoder}"),
                ("a", "{kind: Console.StreamWait, intervalMs: 60000}"),
                ("a", "{kind: RecordStream.OnComplete, handler: {kind: Run.Value, value: 1}}"),
                ("{type: t}", "{kind: RecordStream.ExtractText, records: {t: {do: emit, field: type}}}")]:
            steps = (passing("stage", stage, "source.result.output")
                     + passing("read", "!ref giveUp", "stage.result.output"))
            self.assertEqual(self.closed_after(item, steps, "read"), "[true]", stage)

    def test_a_tee_closes_its_source_when_both_have_given_up(self):
        steps = (passing("tee", "{kind: RecordStream.Tee}", "source.result.output")
                 + passing("a", "!ref giveUp", "tee.result.outputA")
                 + passing("b", "!ref giveUp", "tee.result.outputB"))
        self.assertEqual(self.closed_after("a", steps, "a", "b"), "[false,true]")

    def test_a_stream_that_was_left_unread_stays_open(self):
        steps = (passing("look", "!ref ignore", "source.result.output")
                 + passing("read", "!ref giveUp", "source.result.output"))
        self.assertEqual(self.closed_after("a", steps, "read"), "[true]")


if __name__ == "__main__":
    skip_without_node()
    unittest.main()

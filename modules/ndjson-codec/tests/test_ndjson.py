"""Ndjson.Encoder."""
import json
import unittest

from ebb_apps import AppTest, pipeline

ENCODE, PRINT = "{kind: Ndjson.Encoder}", "{kind: Console.WriteStream}"


class Ndjson(AppTest):
    def test_each_item_is_one_line(self):
        items = [{"text": "two\nlines\r"}, None, 2**62 + 1, ["é"], ""]
        lines = self.passes(pipeline(json.dumps(items), ENCODE, PRINT)).stdout.split("\n")
        self.assertEqual([json.loads(line) for line in lines[:-1]], items)
        self.assertEqual(lines[-1], "")

    def test_a_failure_is_the_last_line_and_is_logged_without_secrets(self):
        text = "{kind: RecordStream.ExtractText, records: {ok: {do: emit, field: t}, bad: {do: throw, field: t}}}"
        items = "[{type: ok, t: a}, {type: bad, t: 'hunter2 is wrong'}, {type: ok, t: b}]"
        done = self.passes("secrets: {token: {env: TOKEN, type: string}}\n" + pipeline(items, text, ENCODE, PRINT),
                           env={"TOKEN": "hunter2"})
        self.assertEqual(done.stdout, '"a"\n{"type":"error","error":{"message":"[redacted] is wrong"}}\n')
        self.assertIn("[redacted] is wrong", done.stderr)


if __name__ == "__main__":
    unittest.main()

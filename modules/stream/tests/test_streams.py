"""Stream.Of, Collect and Chunk."""
import unittest

from ebb_apps import AppTest, expecting, pipeline

COLLECT = "{kind: Stream.Collect}"


class Streams(AppTest):
    def test_items_come_back_in_order(self):
        for items in ["[]", "[a, null, {b: [1]}, 2.5]"]:
            self.passes(pipeline(items, COLLECT) + expecting("steps.end.result.items", items))

    def test_a_call_overrides_the_declared_items(self):
        self.passes("""
            targets:
              - {name: source, invoke: {kind: Stream.Of, items: [declared]}, inputs: {items: []}}
              - {name: end, invoke: {kind: Stream.Collect}, inputs: {input: !cel steps.source.result.output}}
              - {invoke: !ref Assert.equals, inputs: {actual: !cel steps.end.result.items, expected: []}}
            """)

    def test_pieces_ignore_how_the_bytes_arrived(self):
        pieces = "steps.end.result.items.map(p, [string(p.bytes), p.offset, p.length, p.index, p.last])"
        for items, expected in [
            ("[]", "[]"),
            ("['', '']", "[]"),
            ("[abc, '', '']", "[[abc, 0, 3, 0, true]]"),
            ("[a, '', bcdef]", "[[abc, 0, 3, 0, false], [def, 3, 3, 1, true]]"),
            ("[aé, bcde]", "[[aé, 0, 3, 0, false], [bcd, 3, 3, 1, false], [e, 6, 1, 2, true]]"),
        ]:
            with self.subTest(items):
                text = pipeline(items, "{kind: Stream.Chunk, size: 3}", COLLECT)
                self.passes(text + expecting(pieces, expected))

    def test_bad_input_is_named(self):
        self.fails(pipeline("[a]", "{kind: Stream.Chunk}"), "ERR_INVALID_INPUT", "'size'")
        self.fails(pipeline("[a, 1]", "{kind: Stream.Chunk, size: 3}", COLLECT), "strings or bytes, got int")
        self.fails("targets: [{invoke: {kind: Stream.Collect}, inputs: {input: !cel 'dyn([1])'}}]",
                   "must be a stream")

    def test_collect_has_a_limit(self):
        shared_mebibytes = ", ".join(["!cel steps.line.result.value"] * 513)
        self.fails(f"""
            targets:
              - {{name: line, invoke: !ref Console.readLine, inputs: {{prompt: ''}}}}
              - {{name: source, invoke: {{kind: Stream.Of}}, inputs: {{items: [{shared_mebibytes}]}}}}
              - {{invoke: {{kind: Stream.Collect}}, inputs: {{input: !cel steps.source.result.output}}}}
            """, "ERR_STREAM_TOO_LARGE", "512 MiB", stdin="x" * (1 << 20))


if __name__ == "__main__":
    unittest.main()

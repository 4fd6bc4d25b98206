"""Octet.Encoder and Decoder."""
import unittest

from ebb_apps import AppTest, expecting, pipeline

ENCODE, DECODE = "{kind: Octet.Encoder}", "{kind: Octet.Decoder}"


class Octet(AppTest):
    def test_any_bytes_survive_any_cuts(self):
        self.passes(r"""
            targets:
              - name: source
                invoke: {kind: Stream.Of}
                inputs: {items: !cel '[b"\xef\xbb", b"", b"\xbf\r", "\n", b"\x00\xff", "é"]'}
              - {name: encode, invoke: {kind: Octet.Encoder}, inputs: {input: !cel steps.source.result.output}}
              - {name: end, invoke: {kind: Octet.Decoder}, inputs: {input: !cel steps.encode.result.output}}
              - invoke: !ref Assert.equals
                inputs: {actual: !cel steps.end.result.bytes, expected: !cel 'b"\xef\xbb\xbf\r\n\x00\xff\xc3\xa9"'}
            """)

    def test_an_empty_stream_is_no_bytes(self):
        self.passes(pipeline("[]", DECODE) + expecting("size(steps.end.result.bytes)", 0))

    def test_other_items_are_refused(self):
        self.fails(pipeline("[1]", ENCODE, "{kind: Stream.Collect}"), "ERR_INVALID_INPUT", "strings or bytes")
        self.fails(pipeline("[{}]", DECODE), "ERR_INVALID_INPUT", "strings or bytes")


if __name__ == "__main__":
    unittest.main()
